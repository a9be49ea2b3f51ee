"""The pages in a real Chromium, with generated green-screen footage as its camera."""

import base64
import re
import shutil
from urllib.parse import urlsplit

import av
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from deeplab_egoarm.media import images, tables
from deeplab_egoarm.synthesis import generated
from tests import helpers

expect.set_options(timeout=90_000)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    camera, random = tmp_path_factory.mktemp("camera") / "arms.y4m", np.random.default_rng(0)
    person, screen = generated.Person.draw(random), generated.green_screen(random, 480, 480)
    with av.open(str(camera), "w") as container:
        track = container.add_stream("rawvideo", 30, width=480, height=480, pix_fmt="yuv420p")
        for frame, _ in generated.footage(random, person, screen, 30):
            container.mux(track.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
    arguments = [
        *QUIET,
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera}",
    ]
    installed = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=installed, channel=None if installed else "chromium", args=arguments
        )


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["camera"]) as context:
        page, errors, hosts = context.new_page(), [], set()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
    assert not errors
    assert hosts <= {"127.0.0.1", None}


def view_when(page, condition):
    """Return the canvas as soon as it meets `condition`."""
    for _ in range(200):
        data = page.evaluate("document.getElementById('view').toDataURL()")
        if condition(view := images.read_image(base64.b64decode(data.split(",")[1]))):
            return view
        page.wait_for_timeout(100)
    pytest.fail("the view never showed it")


def share(view, colour):
    return np.mean(np.abs(view.astype(int) - colour).max(axis=2) < 6)


def test_the_live_page_shows_arms_in_a_scene_and_reconnects(page, tmp_path):
    scene = helpers.save(tmp_path / "<b>.png", np.full((8, 16, 3), (0, 0, 255), np.uint8))
    with helpers.serving() as address:
        page.goto(address)
        expect(page.locator("#stats")).to_have_text(re.compile(r"\d+ fps · \d+ ms"))
        page.set_input_files("#picture", scene)
        view = view_when(page, lambda view: share(view, (0, 0, 255)) > 0.5).astype(int)
        assert np.mean(view[..., 0] > view[..., 2]) > 0.03  # skin
        assert np.mean(view[..., 1] > view[..., [0, 2]].max(axis=2) + 40) < 0.02  # the screen
        page.set_input_files(
            "#panorama", helpers.save(tmp_path / "p.png", np.full((8, 16, 3), 255, np.uint8))
        )
        view_when(page, lambda view: share(view, 255) > 0.5)
        page.check("#mask")
        page.check("#side-by-side")
        view = view_when(
            page, lambda view: view.shape[1] == 2 * view.shape[0] and share(view, 0) > 0.5
        )
        assert np.array_equal(*np.hsplit(view, 2))
    expect(page.locator("#message")).to_contain_text("Reconnecting")
    with helpers.serving(port=urlsplit(address).port):
        expect(page.locator("#stats")).to_contain_text("fps")
        page.set_input_files("#video-file", helpers.green_clip(tmp_path / "a.webm", side=128))
        view_when(page, lambda view: view.shape[0] == 128)


def test_a_refused_camera_is_explained(page):
    page.context.clear_permissions()
    with helpers.serving() as address:
        page.goto(address)
        expect(page.locator("#message")).to_contain_text("The camera was refused")


def test_a_capture_survives_a_failed_upload_and_becomes_records(page, tmp_path, egoarm):
    with helpers.serving(captures=tmp_path / "captures") as address:
        page.add_init_script(
            "spoken = []; speechSynthesis.speak = (u) => { spoken.push(u.text); u.onend(); }"
        )
        page.goto(f"{address}capture")
        view_when(
            page, lambda view: view[:20].mean(axis=(0, 1))[2] > 50 > view[:20].mean(axis=(0, 1))[1]
        )
        page.route("**/open_palm", lambda route: route.abort(), times=1)
        page.fill("[name=person]", "<i>Ann</i>")
        page.fill("#seconds", "1")
        page.click("fieldset button")
        page.click("#retry", timeout=90_000)
        expect(page.locator("#prompt")).to_contain_text("Saved <i>Ann</i>'s take")
        assert len(page.evaluate("spoken")) == 7
    (take,) = (tmp_path / "captures").iterdir()
    assert helpers.read_video(take / "empty_room.webm")[0][0].shape == (720, 720, 3)
    egoarm("key", input=tmp_path / "captures", output=tmp_path / "keyed")
    room = helpers.save(tmp_path / "room.png", helpers.noise())
    egoarm(
        "composite", cutouts=tmp_path / "keyed", backgrounds=room, output=tmp_path / "set", size=64
    )
    egoarm("tfrecords", input=tmp_path / "set", output=tmp_path / "records")
    rows = tables.read_rows(tmp_path / "set/manifest.csv", ["image"])
    assert {row["person"] for row in rows} == {"<i>Ann</i>"}
    assert {row["pose"] for row in rows} == {
        "close hands",
        "open palm",
        "open dorsum",
        "left arm",
        "right arm",
    }


def test_the_report_loads_nothing_from_outside_and_fits_a_phone(page, tmp_path, egoarm):
    egoarm(
        "eval",
        dataset_dir=helpers.arm_set(tmp_path / "set"),
        model=["shipped", "skin"],
        eval_logdir=tmp_path / "out",
    )
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.evaluate("[...document.images].filter((image) => image.naturalWidth).length") == 22
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
