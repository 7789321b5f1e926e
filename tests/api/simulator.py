"""Describes a host to tests/simulator/worker: the real worker on a simulated CUDA, NVML and bus."""

import json
import shutil

import pytest

from harness import BIN

THROTTLES = {None: 0, "power_cap": 0x4, "hardware_slowdown": 0x8, "software_thermal": 0x20,
             "hardware_thermal": 0x40, "power_brake": 0x80}

# A sound H200. None is a question that the card does not support.
SOUND = {
    "name": "NVIDIA H200", "capability": 90, "processors": 132, "sm_clock_mhz": 1980,
    "memory_clock_mhz": 3201, "memory_bus_bits": 6016, "memory_bytes": 140 << 30,
    "vbios": "96.00.A5.00.03", "part_number": "695-2G520-0280-001", "mig_profile": None,
    "shares_host_memory": False, "uuid": None, "serial": None, "pci_address": None,
    # Where it is: nowhere, on the bus without a driver, or kept from this container.
    "absent": False, "missing": False, "withheld": False, "lost": False,
    # What CUDA makes of it. `speed` is a share, or one for each of some workloads, and each
    # launch takes the share `fading` off it.
    "undescribed": False, "unopenable": False, "failing": False, "hung": False, "wrong": False,
    "speed": 1, "fading": 0, "contention": 0, "under_mps": False,
    # What NVML says. The throttling lasts for `throttled_readings`, or for ever.
    "unanswered": False, "throttle": None, "throttled_readings": None, "xid": 0,
    "temperature_c": 60, "memory_temperature_c": 65, "power_w": 650, "average_power_w": 400,
    "power_limit_w": 700, "default_power_limit_w": 700, "processes": 0, "mps_clients": 0,
    "pcie_generation": 5, "pcie_generation_max": 5, "pcie_generation_card": 5, "pcie_width": 16,
    "pcie_width_max": 16, "pcie_replays": 0, "nvlinks": 18, "nvlinks_up": 18,
    "has_ecc": True, "ecc_corrected": 0, "ecc_uncorrected": 0, "remap_pending": False,
    "remap_failed": False, "sram_threshold": False, "retired_pages": None,
    "retirement_pending": None,
    # Settings that take over once a worker has made this many launches on the card.
    "later": {}, "after_launches": 3,
}


def encode(settings):
    assert settings.keys() <= SOUND.keys(), settings.keys() - SOUND.keys()
    special = {"throttle": THROTTLES.__getitem__, "later": encode}
    return {key: special[key](value) if key in special else value
            for key, value in settings.items()}


class Node:
    """Gives a Cli eight sound cards. Each method takes effect at once, even in a running job."""

    def __init__(self, cli):
        if not (BIN / "Makefile").exists():
            pytest.skip("only a build folder has the simulator")
        self.root = cli.home / "node"
        self.root.mkdir()
        cli.env.pop("CUDA_VISIBLE_DEVICES", None)
        cli.env.update(GPUBENCH_WORKER=str(BIN / "tests/simulator/worker"),
                       SIMULATED_NODE=str(self.root))
        self.all_cards = []
        self.host()
        self.cards(8)

    @staticmethod
    def uuid(index):
        return f"GPU-{index + 0xa0:02x}5e0000-1111-2222-3333-444455556666"

    @staticmethod
    def serial(index):
        return f"165252400{index:04}"

    @staticmethod
    def pci_address(index):
        return f"0000:{0x1a + 8 * index:02x}:00.0"

    def host(self, cuda_error=0, nvml_error=0, cuda_version=12040, has_cublas=True,
             crashes_ahead=False):
        self.settings = dict(cuda_error=cuda_error, nvml_error=nvml_error,
                             cuda_version=cuda_version, has_cublas=int(has_cublas),
                             crashes_ahead=int(crashes_ahead))
        self.write()

    def cards(self, count, **settings):
        """Starts again with this many, each sound but for the settings."""
        self.all_cards = [{**SOUND, "uuid": self.uuid(index), "serial": self.serial(index),
                           "pci_address": self.pci_address(index), **settings}
                          for index in range(count)]
        self.write()

    def card(self, index, **settings):
        self.all_cards[index].update(settings)
        self.write()

    def is_hanging(self):
        return (self.root / "hanging").exists()

    def openers(self):
        """The pid of the worker, each time that a card was opened."""
        return list(map(int, (self.root / "opened").read_text().split()))

    def made_ahead(self):
        """The workloads whose inputs were made while another job ran."""
        return {path.name[len("ahead-"):] for path in self.root.glob("ahead-*")}

    def write(self):
        for folder in "sys", "proc", "dev":
            shutil.rmtree(self.root / folder, ignore_errors=True)
        self.plug("0000:05:00.0", 0x068000)  # an NVSwitch
        for minor, card in enumerate(self.all_cards):
            if not card["absent"]:
                self.plug_card(minor, card)
        draft = self.root / "draft.json"
        draft.write_text(json.dumps({"host": self.settings,
                                     "cards": list(map(encode, self.all_cards))}))
        draft.replace(self.root / "node.json")

    def put(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(content)

    def plug(self, address, kind):
        folder = f"sys/bus/pci/devices/{address}"
        self.put(f"{folder}/vendor", b"0x10de\n")
        self.put(f"{folder}/class", b"0x%06x\n" % kind)
        return folder

    def plug_card(self, minor, card):
        folder = self.plug(card["pci_address"], 0x030200)
        self.put(f"{folder}/config", b"\xff" * 64 if card["lost"] else b"\xde\x10\x35\x23")
        if card["missing"]:
            return
        (self.root / folder / "driver").symlink_to("../../../bus/pci/drivers/nvidia")
        self.put(f"proc/driver/nvidia/gpus/{card['pci_address']}/information",
                 b"Model: \t\t NVIDIA H200\nDevice Minor: \t %d\n" % minor)
        if not card["withheld"]:
            self.put(f"dev/nvidia{minor}", b"")
