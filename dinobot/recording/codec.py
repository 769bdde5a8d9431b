"""Pictures to H.264 and back, through ffmpeg."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import imageio_ffmpeg
import numpy as np
import psutil

from dinobot.recording.step import HEIGHT, WIDTH
from dinobot.runtime.processes import DETACHED

RAW = ("-f", "rawvideo", "-pix_fmt", "gray")


def start_ffmpeg(*arguments: str) -> subprocess.Popen:
    """Start ffmpeg with pipes to and from it, out of reach of Ctrl-C."""
    return subprocess.Popen(
        [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        **DETACHED,
    )


def encode(pictures: list[np.ndarray]) -> bytes:
    """Return the pictures as a raw H.264 stream."""
    x264 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "25", "-threads", "1", "-f", "h264")
    with start_ffmpeg(*RAW, "-s", f"{WIDTH}x{HEIGHT}", "-r", "20", "-i", "-", *x264, "-") as ffmpeg:
        assert ffmpeg.stdin and ffmpeg.stdout
        with suppress(psutil.Error):  # the game comes first
            psutil.Process(ffmpeg.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        # Blocking reads and writes leave the GIL to the control loop; `communicate` would keep taking it.
        with ThreadPoolExecutor(1) as pool:
            video = pool.submit(ffmpeg.stdout.read)
            for picture in pictures:
                ffmpeg.stdin.write(picture.tobytes())
            ffmpeg.stdin.close()
    if ffmpeg.returncode:
        raise OSError("ffmpeg could not encode the pictures")
    return video.result()


def decode(video: bytes, count: int) -> np.ndarray:
    """Return the pictures in a stream. It raises ValueError unless there are `count` of them."""
    with start_ffmpeg("-f", "h264", "-threads", "1", "-i", "-", "-frames:v", str(count), *RAW, "-") as ffmpeg:
        pixels, _ = ffmpeg.communicate(video)
    return np.frombuffer(pixels, np.uint8).reshape(count, HEIGHT, WIDTH)
