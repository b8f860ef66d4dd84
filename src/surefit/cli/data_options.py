"""The options that say which file to read, and what part each of its columns plays."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import surefit as sf
from surefit.cli.conventions import comma_list
from surefit.cli.declaring import Argument, Option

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
    lists = [[text] if table.own_name(text) in table.names else comma_list(text) for text in given]
    return [name.strip() for names in lists for name in names if name.strip()]


def _overruling(meaning: str, form: str) -> Any:
    return Option(help=meaning, metavar=form)


@dataclass(frozen=True)
class ReadingOptions:
    """The arguments of `surefit.read`."""

    listed_last: ClassVar[bool] = True
    """In the help, since they are seldom needed."""

    data: Annotated[
        str,
        Argument(
            help="A CSV, Excel or Parquet file, a folder or glob of them, or - for stdin.",
            metavar="DATA",
        ),
    ]
    delimiter: Annotated[str | None, _overruling("What separates cells.", "CHAR|tab|space")] = None
    decimal: Annotated[str | None, _overruling("The decimal mark.", "point|comma")] = None
    encoding: Annotated[str | None, _overruling("Of the text, such as cp1251.", "NAME")] = None
    header: Annotated[int | None, _overruling("The line of names; 0 for none.", "LINE")] = None
    footer: Annotated[int | None, _overruling("How many last rows to skip.", "N")] = None
    sheet: Annotated[str | None, _overruling("A workbook's sheet, or its number.", "NAME")] = None
    na: Annotated[
        list[str] | None, _overruling("What marks a missing value. May be repeated.", "TEXT")
    ] = None
    dates: Annotated[str | None, _overruling("The order in 01/02/2024.", "dmy|mdy")] = None
    match_case: Annotated[
        bool, Option("--match-case", help="Keep labels such as male and Male apart.")
    ] = False

    def open(self) -> "Table":
        given = {field.name: getattr(self, field.name) for field in fields(ReadingOptions)}
        return sf.read(given.pop("data"), **given)


@dataclass(frozen=True)
class FileOptions(ReadingOptions):
    """For a file to fit to."""

    categorical: Annotated[
        list[str] | None, columns_option("Columns whose values are labels, not numbers.")
    ] = None
    exclude: Annotated[list[str] | None, columns_option("Columns to leave out.")] = None

    def open(self) -> "Table":
        from surefit.data.tables import with_roles

        table = super().open()
        categorical, exclude = (column_names(g, table) for g in (self.categorical, self.exclude))
        return with_roles(table, categorical, exclude)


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
