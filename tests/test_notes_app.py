"""Drives the example app in a real window."""

import gc
import os
import runpy
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest

pytest.importorskip("tkinter")
pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")

APP = Path(__file__).parent.parent / "examples/notes_app.py"


@pytest.fixture(scope="module")
def display():
    # Left to end by itself with its last client: Tk exits the process if its server goes first.
    reading, writing = os.pipe()
    command = f"Xvfb -displayfd {writing} -terminate -screen 0 1100x700x24 &"
    subprocess.run(
        ["sh", "-c", command],
        pass_fds=[writing],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    os.close(writing)
    with open(reading) as pipe:
        return ":" + pipe.readline().strip()


@pytest.fixture
def window(display, path, monkeypatch):
    monkeypatch.setenv("DISPLAY", display)
    app = runpy.run_path(str(APP))
    window = app["Window"](app["Notebook"](path))
    errors = []
    window.report_callback_exception = lambda _, error, __: errors.append(error)
    window.update()
    yield window
    window.close()
    assert errors == []


@pytest.fixture(autouse=True)
def collect_widgets_on_this_thread():
    gc.collect()


def write(window, title, tag, body):
    window.open(None)
    window.note_title.set(title)
    window.note_tag.set(tag)
    window.body.insert("1.0", body)
    window.save_button.invoke()


def shown(window, style):
    edges = window.results.tag_ranges(style)
    return [window.results.get(*edges[at : at + 2]).strip() for at in range(0, len(edges), 2)]


def wait_until(window, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        window.update()


def test_typing_filtering_and_deleting(window):
    write(window, "Bread", "kitchen", "Bake the loaf for an hour")
    write(window, "Errands", "town", "The bakery shuts at noon")
    window.search_box.focus_force()
    window.update()
    for key in "bak":
        window.search_box.event_generate(f"<Key-{key}>")
    assert sorted(shown(window, "match")) == ["Bake", "bakery"]
    window.tag_filter.set("town")
    assert shown(window, "title") == ["Errands"]
    window.open(None)
    window.results.event_generate("<Button-1>", x=20, y=20)
    assert window.body.get("1.0", "end-1c") == "The bakery shuts at noon"
    window.delete_button.invoke()
    assert window.status.get() == "Showing 0 of 1 notes"
    assert (window.notebook.tags(), window.notebook.store.check()) == (["kitchen"], [])


def test_an_import_can_be_cancelled_and_run_again(window, tmp_path, monkeypatch):
    (tmp_path / "inbox").mkdir()
    for number in range(250):
        (tmp_path / f"inbox/{number:03}.txt").write_text(f"heron {number}")
    monkeypatch.setattr("tkinter.filedialog.askdirectory", lambda **_: str(tmp_path / "inbox"))
    read, go_on = Path.read_text, threading.Event()
    monkeypatch.setattr(
        Path, "read_text", lambda f, *a: (f.stem != "220" or go_on.wait(30)) and read(f, *a)
    )
    window.import_button.invoke()
    wait_until(window, lambda: window.status.get() == "Importing 221 of 250…")
    window.typed.set("heron")
    assert window.hits == []
    window.cancel_button.invoke()
    go_on.set()
    wait_until(window, lambda: window.status.get() == "Nothing was imported: cancelled")
    assert (len(window.notebook.store), window.notebook.tags()) == (0, [])
    window.import_button.invoke()
    wait_until(window, lambda: window.status.get() == "Showing 30 of 250 notes")
