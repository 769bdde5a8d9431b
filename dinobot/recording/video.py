"""Writing pictures as an MP4 or a GIF, through ffmpeg."""

import base64
import html
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from dinobot.recording.codec import start_ffmpeg
from dinobot.runtime.errors import DinobotError, quiet_closed_pipe
from dinobot.runtime.files import replacing

MP4 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "22", "-pix_fmt", "yuv420p", "-movflags", "+faststart")
EVEN = ("-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2")  # the only sizes that players take
OWN_PALETTES = ("-lavfi", "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none")


def check_name(path: Path) -> None:
    """Refuse a name that is neither an MP4's nor a GIF's."""
    if path.suffix.lower() not in (".mp4", ".gif"):
        raise DinobotError(f"Cannot tell what kind of video {path} should be. End its name in .mp4 or .gif.")


def write_video(path: Path, frames: Iterable[np.ndarray], per_second: float, palette: np.ndarray | None = None) -> None:
    """Write grey or RGB frames as they come. A GIF has the 16 x 16 `palette`, or else one for each frame.

    Choosing one palette for all the frames would hold the whole video in memory.
    """
    check_name(path)
    first = next(rest := iter(frames))
    with replacing(path) as scratch, tempfile.TemporaryDirectory() as folder:
        kind: tuple[str, ...] = OWN_PALETTES if path.suffix.lower() == ".gif" else (*EVEN, *MP4)
        if kind == OWN_PALETTES and palette is not None:
            (file := Path(folder, "palette")).write_bytes(palette.tobytes())
            kind = (*_raw(palette, per_second, f"file:{file}"), "-lavfi", "paletteuse=dither=none:diff_mode=rectangle")
        with start_ffmpeg(*_raw(first, per_second, "-"), *kind, "-y", f"file:{scratch}") as ffmpeg:
            assert ffmpeg.stdin
            with quiet_closed_pipe(), ffmpeg.stdin:  # if ffmpeg has given up, its exit status says so
                for frame in chain([first], rest):
                    ffmpeg.stdin.write(np.ascontiguousarray(frame, np.uint8).data)
        if ffmpeg.returncode:
            raise DinobotError(f"ffmpeg could not write {path}. Check the folder's permissions and the free space.")


def _raw(frame: np.ndarray, per_second: float, source: str) -> tuple[str, ...]:
    """Return ffmpeg's arguments for reading raw frames like this one."""
    pixels, size = "gray" if frame.ndim == 2 else "rgb24", f"{frame.shape[1]}x{frame.shape[0]}"
    return "-f", "rawvideo", "-pix_fmt", pixels, "-s", size, "-r", str(per_second), "-i", source


def video_html(frames: Iterable[np.ndarray], per_second: float, caption: str) -> str:
    """Return a video with a caption, as HTML that holds the whole of it."""
    with tempfile.TemporaryDirectory() as folder:
        write_video(path := Path(folder, "game.mp4"), frames, per_second)
        source = f"data:video/mp4;base64,{base64.b64encode(path.read_bytes()).decode()}"
    return f'<video controls muted style="max-width: 100%" src="{source}"></video><p>{html.escape(caption)}</p>'
