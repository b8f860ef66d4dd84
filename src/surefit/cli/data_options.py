"""The options that say which file to read, and what part each of its columns plays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from surefit.data.tables import Table


def column_option(meaning: str) -> Any:
    return Option(help=meaning, metavar="COL")


def columns_option(meaning: str) -> Any:
    return Option(help=meaning, metavar="A,B")


def column_names(given: list[str] | None, table: "Table") -> list[str] | None:
    """From an option that may be repeated, and whose value is one name or a list with commas."""
    if not given:
        return None
    lists = [[text] if text in table.names else text.split(",") for text in given]
    return [name.strip() for names in lists for name in names if name.strip()]


@dataclass(frozen=True)
class FileOptions:
    data: Annotated[str, Argument(help="A CSV or Parquet file.", metavar="DATA")]

    def open(self) -> "Table":
        from surefit.data.tables import open_table

        return open_table(self.data)


@dataclass(frozen=True)
class ColumnOptions:
    target: Annotated[str, column_option("The column to predict.")]
    features: Annotated[
        list[str] | None, columns_option("The columns to use. Default: all the others.")
    ] = None
    weights: Annotated[str | None, column_option("What multiplies each row's loss.")] = None
    sigma: Annotated[str | None, column_option("The target's standard deviations.")] = None
    offset: Annotated[str | None, column_option("What is added to each row's score.")] = None
    missing: Annotated[
        str, Option(help="What to do with incomplete rows.", metavar="drop|error")
    ] = "drop"

    def arguments(self, table: "Table") -> dict[str, Any]:
        """For `fit`, `Objective` and `compare`, after the model and the data."""
        return vars(self) | {"features": column_names(self.features, table)}
