"""Writing the frames and the copies of videos that go with an export."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2

from tubegraph.core.arrays import Pixels
from tubegraph.exchange.dataset import Copy, Stills
from tubegraph.exchange.parallel_decoding import Decoding
from tubegraph.ingest.encode import VideoWriter

JPEG_QUALITY = 92


def write_media(jobs: Sequence[Stills | Copy], decoding: Decoding) -> None:
    decoding.expect(sum(job.clip.info.frames for job in jobs))
    longest_first = sorted(jobs, key=_cost, reverse=True)
    fair_share = sum(map(_cost, jobs)) / decoding.workers

    def write(job: Stills | Copy) -> None:
        if isinstance(job, Copy):
            _write_copy(job, decoding)
        else:
            # A video that would keep one thread busy after the others have ended leaves them its encoding.
            _write_stills(job, decoding, encoders if _cost(job) > fair_share else None)

    with ThreadPoolExecutor(decoding.workers) as encoders:
        decoding.map(write, longest_first)


def _cost(job: Stills | Copy) -> int:
    return job.clip.info.frames * job.clip.info.width * job.clip.info.height


def _write_copy(job: Copy, decoding: Decoding) -> None:
    info = job.clip.info
    with VideoWriter(job.path, info.width, info.height, job.clip.copy_rate, info.pixel_aspect) as writer:
        for frame in decoding.frames(job.clip.id, info, range(info.frames)):
            writer.write(frame.native)


def _write_stills(job: Stills, decoding: Decoding, encoders: ThreadPoolExecutor | None) -> None:
    job.folder.mkdir(parents=True, exist_ok=True)
    waiting: deque[Future[None]] = deque()
    for frame in decoding.frames(job.clip.id, job.clip.info, job.frames):
        count = 1 + job.repeats if frame.index == job.frames[-1] else 1
        paths = [job.folder / job.pattern.format(job.first + frame.index + step) for step in range(count)]
        if encoders is None:
            _write_jpeg(frame.rgb(), paths)
            continue
        waiting.append(encoders.submit(_write_jpeg, frame.rgb(), paths))
        if len(waiting) > 2 * decoding.workers:
            waiting.popleft().result()
    for future in waiting:
        future.result()


def _write_jpeg(rgb: Pixels, paths: Sequence[Path]) -> None:
    """libjpeg-turbo from RGB is quicker than FFmpeg's encoder from YUV, and keeps the colours of HD video right."""
    _, content = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    for path in paths:
        path.write_bytes(content.data)
