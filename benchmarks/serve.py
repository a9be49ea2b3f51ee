"""`egoarm serve` on loopback with 720×720 JPEGs. The clients share the server's cores."""

import asyncio
import subprocess
import time

import numpy as np
from websockets.asyncio.client import connect

from benchmarks import common
from deeplab_egoarm import Segmenter
from deeplab_egoarm.media import images
from deeplab_egoarm.serving import frames

SECONDS = 4
JPEGS = [images.encode(frame, ".jpg", 85) for frame in common.frames(30, 720, 720)]


async def client(url: str, rate: float | None) -> list[float]:
    """Send at `rate`, or each frame when the last is answered. Return each answer's delay in ms."""
    sent, delays = [], []
    async with connect(url, compression=None, proxy=None) as link:

        async def send() -> None:
            sent.append(time.perf_counter())
            await link.send((len(sent) - 1).to_bytes(4) + JPEGS[len(sent) % len(JPEGS)])

        async def receive() -> None:
            async for reply in link:
                delays.append(1000 * (time.perf_counter() - sent[int.from_bytes(reply[:4])]))
                if not rate:
                    await send()

        receiver, start = asyncio.create_task(receive()), time.perf_counter()
        await send()
        while (elapsed := time.perf_counter() - start) < SECONDS:
            await asyncio.sleep(max(0, len(sent) / rate - elapsed) if rate else SECONDS)
            if rate:
                await send()
        receiver.cancel()
    return delays


async def load(url: str, clients: int, rate: float | None) -> dict:
    delays = await asyncio.gather(*(client(url, rate) for _ in range(clients)))
    every = np.concatenate(delays)
    return {
        "clients": clients,
        "sent fps": rate,
        "slowest's fps": min(map(len, delays)) / SECONDS,
    } | {
        "median ms": np.median(every),
        "p99 ms": np.percentile(every, 99),
    }


with subprocess.Popen(common.verb("serve", port=0), stdout=subprocess.PIPE, text=True) as server:
    try:
        address = server.stdout.readline().split()[1].replace("http", "ws") + "v1/stream"
        stream = Segmenter().stream()
        alone = np.median(common.each_ms(lambda data: frames.alpha_png(stream, data), JPEGS * 8))
        rows = [
            asyncio.run(load(address, *case)) | {"server MB": common.resident_mb(server.pid)}
            for case in [(1, None), (1, 90), (1, 200), (4, 30), (1, 900), (4, 300)]
        ]
    finally:
        server.terminate()
common.show(rows)
common.show([{"decode, segment, encode, ms": alone, "added, ms": rows[0]["median ms"] - alone}])
