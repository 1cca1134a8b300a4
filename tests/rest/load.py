"""load.py URL PID SECONDS: send the specification's example plan from 1, 16 and 256 clients, and print a table.

Each client keeps one connection and sends its next request as soon as it has an answer. Needs Linux, for /proc.
"""

import asyncio
import json
import math
import re
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

CLIENTS = (1, 16, 256)
# Memory counts as flat when the second half of a run peaks no higher than this many times the first.
MAX_GROWTH = 1.25


@dataclass
class Reply:
    status: int
    head: str
    body: bytes


@dataclass
class Run:
    seconds: list[float] = field(default_factory=list)
    refused: int = 0
    resident_mib: list[float] = field(default_factory=list)


class Connection:
    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter]) -> None:
        self.reader, self.writer = streams

    @classmethod
    async def to(cls, url: SplitResult) -> "Connection":
        return cls(await asyncio.open_connection(url.hostname, url.port))

    async def ask(self, request: bytes) -> Reply:
        self.writer.write(request)
        head = (await self.reader.readuntil(b"\r\n\r\n")).decode().lower()
        length = re.search(r"content-length: (\d+)", head)
        assert length, head
        return Reply(int(head.split()[1]), head, await self.reader.readexactly(int(length[1])))


def http(line: str, body: str = "") -> bytes:
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body.encode())}"
    return f"{line} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode()


async def client(url: SplitResult, request: bytes, report: bytes, until: float, run: Run) -> None:
    connection = await Connection.to(url)
    while (start := time.monotonic()) < until:
        reply = await connection.ask(request)
        if reply.status in (429, 503) and "retry-after" in reply.head:
            run.refused += 1
        else:
            assert (reply.status, reply.body) == (200, report), reply
            run.seconds.append(time.monotonic() - start)
    connection.writer.close()


async def watch(url: SplitResult, pid: str, until: float, run: Run) -> None:
    connection = await Connection.to(url)
    while time.monotonic() < until:
        assert (await connection.ask(http("GET /healthz"))).status == 200
        resident = re.search(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
        assert resident
        run.resident_mib.append(int(resident[1]) / 1024)
        await asyncio.sleep(0.05)
    connection.writer.close()


async def main(url: SplitResult, pid: str, seconds: float) -> None:
    connection = await Connection.to(url)
    specification = json.loads((await connection.ask(http("GET /openapi.json"))).body)
    example = specification["paths"]["/v1/plan"]["post"]["requestBody"]["content"]["application/json"]["example"]
    request = http("POST /v1/plan", json.dumps(example))
    report = (await connection.ask(request)).body
    assert json.loads(report)["summary"]["replace"] == 3, report

    print("| Clients | Requests a second | p99, ms | Refused | Peak MiB, first half | Peak MiB, second half |")
    print("|--:|--:|--:|--:|--:|--:|")
    for clients in CLIENTS:
        run, start = Run(), time.monotonic()
        load = (client(url, request, report, start + seconds, run) for _ in range(clients))
        await asyncio.gather(watch(url, pid, start + seconds, run), *load)
        rate = len(run.seconds) / (time.monotonic() - start)
        p99 = sorted(run.seconds)[math.ceil(0.99 * len(run.seconds)) - 1]
        half = len(run.resident_mib) // 2
        first, second = max(run.resident_mib[:half]), max(run.resident_mib[half:])
        print(f"| {clients} | {rate:.0f} | {p99 * 1000:.1f} | {run.refused} | {first:.0f} | {second:.0f} |", flush=True)
        assert second <= MAX_GROWTH * first, "memory grows under a steady load"


if __name__ == "__main__":
    asyncio.run(main(urlsplit(sys.argv[1]), sys.argv[2], float(sys.argv[3])))
