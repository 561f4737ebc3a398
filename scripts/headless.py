"""qgis_process with this plugin in a private profile, for the demo, tests and benchmarks."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PLUGIN = "sdm_workbench"


class Headless:
    def __init__(self, profile: Path) -> None:
        self.plugins = profile / "profiles" / "default" / "python" / "plugins"
        self.plugins.mkdir(parents=True, exist_ok=True)
        self.environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(profile)}
        self.environment.setdefault("QT_QPA_PLATFORM", "offscreen")
        found = shutil.which("qgis_process.bin") or "qgis_process"
        self.program = os.environ.get("SDM_QGIS_PROCESS", found)

    @classmethod
    def with_checkout(cls, profile: Path) -> Headless:
        headless = cls(profile)
        (headless.plugins / PLUGIN).symlink_to(ROOT, target_is_directory=True)
        headless.enable()
        return headless

    def enable(self) -> None:
        self.call([self.program, "plugins", "enable", PLUGIN]).check_returncode()

    def command(self, algorithm: str, **parameters: Any) -> list[str]:
        pairs = [
            f"{key}={item}"
            for key, value in parameters.items()
            for item in (value if isinstance(value, (list, tuple)) else [value])
        ]
        return [self.program, "run", algorithm, "--json", "--", *pairs]

    def call(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def run(self, algorithm: str, **parameters: Any) -> dict[str, Any]:
        finished = self.call(self.command(algorithm, **parameters))
        if finished.returncode:
            raise RuntimeError(finished.stderr)
        return json.loads(finished.stdout)["results"]
