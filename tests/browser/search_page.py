"""Drives the search page and a report in headless Chromium, at desktop and phone width.

    ./run browser [--screenshots DIR]

Needs chromium on PATH, with H.264, as Debian's has.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

FORMATS = Path(__file__).parents[1] / "fixtures/formats"
MARKUP = """=<img src=x onerror="document.title='run'"> & <b>'bold'"""
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}


def write_videos(folder: Path) -> None:
    for name, pattern, seconds, codec in [
        ("long.mp4", "testsrc2", 60, "libx264"),
        ("long.avi", "testsrc", 60, "mpeg4"),
        ("old codec.mov", "smptebars", 3, "mjpeg"),
        (f"{MARKUP}.mp4", "rgbtestsrc", 3, "libx264"),
        ("gone.mp4", "pal75bars", 3, "libx264"),
    ]:
        picture, sound = f"{pattern}=d={seconds}:s=160x90:r=5", f"sine=d={seconds}:r=8000"
        inputs = ["-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound]
        output = ["-c:v", codec, "-pix_fmt", "yuv420p", "-strict", "unofficial", str(folder / name)]
        subprocess.run(["ffmpeg", "-v", "error", *inputs, *output], check=True)


def wait_for_video(page: Page, condition: str) -> None:
    """Polls, since the page's policy forbids the eval that wait_for_function uses."""
    for _ in range(200):
        if page.locator("video").evaluate(f"video => {condition}"):
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"the video never reached: {condition}")


def require_no_overflow(page: Page) -> None:
    """Against the screen's width, since a phone widens innerWidth to fit the content."""
    assert page.viewport_size is not None
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def card(page: Page, name: str, time: str = "") -> Locator:
    return page.locator("#results .card").filter(has_text=name).filter(has_text=time)


def check_results(page: Page) -> None:
    expect(page.locator("#results .card")).to_have_count(5)
    page.fill("#query", MARKUP)
    expect(page.locator("#results .card")).to_have_count(15)
    expect(page.locator("h1")).to_have_text(f"“{MARKUP}”")
    page.check("#one-each")
    expect(page.locator("#results .card")).to_have_count(5)
    expect(page.locator("#results img.loaded")).to_have_count(4)
    expect(page.locator("#results .missing")).to_have_count(1)
    expect(card(page, "bold'.mp4").locator(".name")).to_have_text(f"{MARKUP}.mp4")
    expect(page.locator("#results .caption").first).to_have_text(MARKUP)
    expect(page.locator("b, img[src=x]")).to_have_count(0)
    require_no_overflow(page)
    page.uncheck("#one-each")
    expect(page.locator("#results .card")).to_have_count(15)


def check_playback(page: Page) -> None:
    playing = "!video.paused && video.videoWidth > 0 && video.played.length > 0"

    card(page, "long.mp4", "0:30 – 0:40").click()
    wait_for_video(page, f"{playing} && video.played.start(0) > 29.9 && video.currentTime > 30.2")
    page.keyboard.press("Escape")
    wait_for_video(page, "!video.hasAttribute('src')")

    card(page, "old codec.mov").click()
    wait_for_video(page, f"{playing} && video.src.includes('excerpt') && video.currentTime > 0.2")
    page.click("#close")

    card(page, "gone.mp4").click()
    expect(page.locator("#video-notice")).to_contain_text("missing or has changed")
    page.click("#close")

    card(page, "long.avi", "0:20 – 0:30").click()
    wait_for_video(page, f"{playing} && video.src.endsWith('start_s=20') && video.currentTime > 0.2")
    wait_for_video(page, "video.webkitAudioDecodedByteCount > 0")
    page.locator("video").evaluate("video => video.currentTime = video.duration - 0.2")
    wait_for_video(page, f"{playing} && video.src.endsWith('start_s=35') && video.currentTime > 0.2")
    expect(page.locator("#similar .card")).to_have_count(4)
    expect(page.locator("#viewer-caption")).to_have_text(MARKUP)


def check_page(page: Page, url: str, pictures: Path) -> None:
    faults: list[str] = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: faults.extend([line.text] if "Policy" in line.text else []))
    page.on(
        "request", lambda asked: faults.extend([] if asked.url.startswith((url, "data:")) else [asked.url])
    )
    page.route("**/api/caption?*", lambda route: route.fulfill(json={"caption": MARKUP}))
    page.goto(url)
    check_results(page)
    page.screenshot(path=f"{pictures}-results.png")
    check_playback(page)
    page.screenshot(path=f"{pictures}-viewer.png")
    page.go_back()
    expect(page.locator("h1")).to_have_text("All videos")
    assert not faults, faults


def write_report(vtx: Path, folder: Path) -> Path:
    """Of the sample run, with markup in its names and captions, and a video for its clips."""
    run = json.loads((FORMATS / "results-1.json").read_text(encoding="utf-8"))
    for clip in run["test_clips"]:
        clip |= {"video": str(folder / f"{MARKUP}.mp4"), "captions": [MARKUP] * len(clip["captions"])}
    for row, cells in zip(run["rows"], run["table"]["rows"], strict=True):
        row["name"] = cells[0] = MARKUP
    (folder / "results.json").write_text(json.dumps(run))
    subprocess.run([vtx, "report", folder], check=True)
    return folder / "report.html"


def check_report(page: Page, report: Path, pictures: Path) -> None:
    page.goto(report.as_uri())
    expect(page.locator("td").first).to_have_text(MARKUP)
    expect(page.locator(".query h3").first).to_have_text(f"“{MARKUP}”")
    expect(page.locator(".answers span").first).to_have_text(MARKUP)
    expect(page.locator("img, script")).to_have_count(0)
    expect(page.locator(".found .clip").first).to_have_css("background-image", re.compile("data:image/jpeg"))
    require_no_overflow(page)
    page.screenshot(path=f"{pictures}-report.png", full_page=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds vtx")
    parser.add_argument("--screenshots", type=Path, help="a folder in which to keep pictures of the page")
    options = parser.parse_args()
    vtx, chromium = options.programs / "vtx", shutil.which("chromium")
    if chromium is None:
        parser.error("chromium is not on PATH; on Debian, apt-get install chromium")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        scratch = Path(name)
        os.environ["VTX_CACHE"] = str(scratch / "cache")
        write_videos(scratch)
        index = ["--index", str(scratch / "index.vtx")]
        subprocess.run([vtx, "index", scratch, *index, "--model", FORMATS / "retriever-1"], check=True)
        (scratch / "gone.mp4").unlink()
        report = write_report(vtx, scratch)
        serve = [vtx, "serve", *index, "--port", "0", "--captioner", FORMATS / "captioner-1"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                url = server.stdout.readline().strip()
                offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
                browser = playwright.chromium.launch(executable_path=chromium, args=[offline])
                for label, size in SIZES.items():
                    pictures = (options.screenshots or scratch) / label
                    with browser.new_context(viewport=size, is_mobile=label == "phone") as screen:
                        check_page(screen.new_page(), url, pictures)
                        check_report(screen.new_page(), report, pictures)
                    print(f"{label}: passed")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
