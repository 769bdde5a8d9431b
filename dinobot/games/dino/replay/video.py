"""Writing a stretch of a recording as MP4 or GIF."""

import tempfile
from collections.abc import Generator
from pathlib import Path

from dinobot.games.dino.replay import overlay
from dinobot.games.dino.replay.explain import Explainer
from dinobot.recording.codec import start_ffmpeg
from dinobot.recording.file import PART_STEPS, STEPS_PER_SECOND, parts_of
from dinobot.runtime.errors import DinobotError, quiet_closed_pipe
from dinobot.runtime.files import replacing

MP4 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "22", "-pix_fmt", "yuv420p", "-movflags", "+faststart")


def check_name(path: Path) -> None:
    """Refuse a name that is neither an MP4's nor a GIF's."""
    if path.suffix.lower() not in (".mp4", ".gif"):
        raise DinobotError(f"Cannot tell what kind of video {path} should be. End its name in .mp4 or .gif.")


def write_video(explainer: Explainer, wanted: range, path: Path) -> Generator[int, None, None]:
    """Yield the number of steps done, now and then."""
    check_name(path)
    with replacing(path) as scratch, tempfile.TemporaryDirectory() as folder:
        # A fixed palette, because choosing one would hold the whole video in memory.
        palette = Path(folder, "palette")
        palette.write_bytes(overlay.palette().tobytes())
        gif = (*_raw("16x16", f"file:{palette}"), "-lavfi", "paletteuse=dither=none:diff_mode=rectangle")
        kind = gif if path.suffix.lower() == ".gif" else MP4
        with start_ffmpeg(*_raw("{}x{}".format(*overlay.SIZE), "-"), *kind, "-y", f"file:{scratch}") as ffmpeg:
            assert ffmpeg.stdin
            painter = overlay.Overlay(explainer.preprocessor)
            with quiet_closed_pipe(), ffmpeg.stdin:  # if ffmpeg has given up, its exit status says so
                for number in parts_of(wanted):
                    part, first = explainer.part(number), number * PART_STEPS
                    for index in range(max(wanted.start - first, 0), min(wanted.stop - first, len(part.steps))):
                        ffmpeg.stdin.write(painter.draw(part, index).data)
                    yield first + index + 1 - wanted.start
        if ffmpeg.returncode:
            raise DinobotError(f"ffmpeg could not write {path}. Check the folder's permissions and the free space.")


def _raw(size: str, source: str) -> tuple[str, ...]:
    """Return ffmpeg's arguments for reading raw RGB frames."""
    return "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", str(STEPS_PER_SECOND), "-i", source
