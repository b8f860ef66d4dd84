"""The device source, on tensors that keep a card's rules. On a real card, where there is one."""

import awkward
import numpy as np
import pytest
import torch
from awkward import assert_same
from card import OnCard, install
from command import surefit
from known import table
from scipy import sparse

import surefit as sf
from surefit import course
from surefit.data import device

HAS_GPU = torch.cuda.is_available()


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setattr(device, "BLOCK_CELLS", 30_000)
    torch.set_num_threads(1)
    if not HAS_GPU:
        install(monkeypatch)
    return lambda values: torch.from_numpy(np.asarray(values)).to("cuda")


@pytest.mark.parametrize(("model", "make", "verdict", "settings"), awkward.LINEAR_CASES)
def test_a_frame_moved_to_the_card_gives_the_same_fit(model, make, verdict, settings, card):
    found = sf.fit(model, make(), "y", device="cuda", **settings)
    assert found.verdict == verdict
    assert_same(found, sf.fit(model, make(), "y", **settings))


@pytest.mark.parametrize(
    ("model", "classes", "shape"),
    [
        (sf.Linear(loss="huber"), 0, (500, 3)),
        (sf.Linear(), 0, (20, 200)),
        (sf.Linear(l1=0.05), 0, (300, 170)),
        (sf.Logistic(l2="auto"), 2, (300, 3)),
        (sf.Logistic(firth=True), 2, (60, 2)),
        (sf.Softmax(intercept=False), 4, (900, 1)),
        (sf.Softmax(l2=1.0), 30, (300, 40)),
    ],
)
def test_tensors_on_the_card_give_the_same_fit(model, classes, shape, card):
    x, y = table(*shape, classes)
    x = x.astype(np.float32)
    x[3, 0] = np.nan
    found = sf.fit(model, card(x).requires_grad_(), card(y))
    expected = sf.fit(model, x, y)
    assert_same(found, expected)
    np.testing.assert_allclose(found.predict(card(x)), expected.predict(x), rtol=1e-7)


@pytest.mark.skipif(HAS_GPU, reason="only the stand-in counts")
@pytest.mark.parametrize(("model", "classes"), [(sf.Linear, 0), (sf.Logistic, 2), (sf.Softmax, 3)])
def test_the_numbers_stay_on_the_card(model, classes, card, monkeypatch):
    monkeypatch.setattr(device, "BLOCK_CELLS", 300_000)
    x, y = table(30_000, 20, classes)
    sf.fit(model(), card(x), y)
    assert OnCard.calls["numbers"] < x.size / 20
    assert 0 < OnCard.calls["waits"] < 25


@pytest.mark.skipif(HAS_GPU, reason="only the stand-in counts")
def test_a_step_starts_as_many_kernels_for_many_classes_as_for_few(card, monkeypatch):
    monkeypatch.setattr(device, "BLOCK_CELLS", 300_000)
    x, operations = card(table(50, 4)[0]), []
    for classes in (3, 300):
        OnCard.calls.clear()
        course.cross_entropy(x, np.arange(50) % 3, classes, num_iter=2)
        operations.append(OnCard.calls["operations"])
    assert operations[0] == operations[1]


@pytest.mark.parametrize("optimizer", [sf.Adam(0.01, epochs=2, batch_size=64), sf.Newton()])
def test_optimisers_take_the_same_steps(optimizer, card):
    data, model = awkward.with_gaps(3)[::5], sf.Softmax(l2=0.1)
    found, expected = (
        sf.fit(model, data, "y", weights="w", optimizer=optimizer, device=where)
        for where in ("cuda", "cpu")
    )
    np.testing.assert_allclose(found.params, expected.params, rtol=1e-8)
    assert found.verdict == expected.verdict


def test_the_homework_answers_on_the_card(card):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(60, 2)), rng.choice([-1.0, 1.0], (60, 1))
    for function, labels, settings in [
        (course.linear_normal, y, {}),
        (course.poly_normal, y, {}),
        (course.poly_gd, y, {"num_iter": 20}),
        (course.logistic, y, {"num_iter": 20}),
        (course.cross_entropy, y + 1, {"k": 4, "num_iter": 20}),
    ]:
        found = function(card(x), card(labels), **settings)
        assert found.device.type == "cuda"
        np.testing.assert_allclose(found.cpu(), function(x, labels, **settings), atol=1e-12)


def test_faults_on_the_card_are_named(card):
    x, y = table(100, 3)
    x[7, 1] = np.inf
    with pytest.raises(sf.InputError, match="'x2' is infinite in row 8"):
        sf.fit(sf.Linear(), card(x), card(y))


def test_what_cannot_run_on_a_card(card):
    x, y = table(100, 1)
    with pytest.raises(sf.InputError, match="Only linear, logistic"):
        sf.fit(sf.Curve("a*x"), x, y, device="cuda")
    assert sf.fit(sf.Curve("a*x"), card(x), card(y)).loss == sf.fit(sf.Curve("a*x"), x, y).loss
    with pytest.raises(sf.InputError, match="sparse matrix cannot"):
        sf.fit(sf.Linear(), sparse.csr_array(x), y, device="cuda")
    with pytest.raises(sf.InputError, match="There is no cuda:99"):
        sf.fit(sf.Linear(), x, y, device="cuda:99")
    with pytest.raises(sf.InputError, match="must be cpu, cuda or cuda:N, not 'tpu'"):
        sf.fit(sf.Linear(), x, y, device="tpu")


def test_the_command_takes_a_device(card, tmp_path, monkeypatch):
    awkward.frame(2).to_csv(path := tmp_path / "rows.csv", index=False)
    arguments = "fit", path, "--target", "y"
    assert surefit(*arguments, "--device", "cuda") == surefit(*arguments)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    status, _, message = surefit(*arguments, "--device", "cuda")
    assert status == 2
    assert "There is no GPU to use" in message
    assert "Leave out --device cuda" in message


def test_rows_on_the_card_can_be_drawn(card):
    x = np.random.default_rng(0).normal(size=(60, 2))
    found, usual = (sf.fit(sf.Linear(), put(x[:, :1]), put(x[:, 1])) for put in (card, np.array))
    assert found.report().count("<img") == usual.report().count("<img") == 4
    assert np.allclose(*(fit.landscape([0, 1], [2, 3]).loss for fit in (found, usual)))
