"""What samply shows for JIT code. Its page asks a local server for names, and so does this."""

import gzip
import json
import re
import subprocess
import urllib.parse
import urllib.request

from .lab import need


def symbolicate(lab, libraries, addresses):
    """The name at each (library number, address)."""
    command = ["samply", "load", "--no-open", "--address", "127.0.0.1", "profile.json.gz"]
    with subprocess.Popen(command, cwd=lab.folder, env=lab.env, stdout=subprocess.PIPE) as server:
        try:
            line = urllib.parse.unquote(server.stdout.readline().decode())
            url = re.search(r"symbolServer=(http://127\.0\.0\.1:\S+)", line)[1]
            modules = [[library["debugName"], library["breakpadId"]] for library in libraries]
            job = json.dumps({"memoryMap": modules, "stacks": [addresses]}).encode()
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(f"{url}/symbolicate/v5", job, timeout=120) as answer:
                return [
                    frame.get("function") for frame in json.load(answer)["results"][0]["stacks"][0]
                ]
        finally:
            server.kill()


def jit_stacks(lab, data):
    """For each sample, the names of its frames in images, and the labels that samply made up."""
    need("samply")
    lab.run("samply", "import", data, "--save-only", "-o", "profile.json.gz")
    profile = json.loads(gzip.decompress((lab / "profile.json.gz").read_bytes()))
    libraries, stacks = profile["libs"], []
    for thread in profile["threads"]:
        frames, functions = thread["frameTable"], thread["funcTable"]
        for stack in thread["samples"]["stack"]:
            stacks.append([])
            while stack is not None:
                frame = thread["stackTable"]["frame"][stack]
                function = frames["func"][frame]
                if functions["isJS"][function]:
                    stacks[-1].append(thread["stringArray"][functions["name"][function]])
                elif (resource := functions["resource"][function]) >= 0:
                    library = thread["resourceTable"]["lib"][resource]
                    if libraries[library]["name"].startswith("jitted-"):
                        stacks[-1].append((library, frames["address"][frame]))
                stack = thread["stackTable"]["prefix"][stack]

    places = list({frame for stack in stacks for frame in stack if isinstance(frame, tuple)})
    names = dict(zip(places, symbolicate(lab, libraries, places), strict=True))
    return [[names.get(frame, f"label {frame}") for frame in stack] for stack in stacks]
