"""Disks that are full or cannot be written. These are real mounts."""
import errno
import subprocess

import pytest

from faults.ledger import snapshot
from support.sandbox import CLI, HOOK

WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


@pytest.fixture
def disk(box):
    """A 4 MB disk under the store."""
    folder = box.store.parent
    folder.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)


def fill_disk(disk, leave=0):
    with (disk / "ballast").open("ab", buffering=0) as ballast:
        with pytest.raises(OSError) as failure:
            while True:
                ballast.write(bytes(4096))
        assert failure.value.errno == errno.ENOSPC
        ballast.truncate(ballast.tell() - leave)


@pytest.mark.parametrize("held", [0, 2])
def test_capture_with_each_amount_of_room(ledger, disk, held, long, record_property):
    outcomes = []
    if held:
        ledger.fill(held)
    for kilobytes in range(0, 201, 4 if long else 20):
        fill_disk(disk, leave=kilobytes * 1024)
        outcomes += ledger.capture(ledger.image(100))
        ledger.check_promises()
    (disk / "ballast").unlink()
    ledger.fill(1)
    ledger.settle()
    stored = sum(isinstance(outcome, str) for outcome in outcomes)
    assert 0 < stored < len(outcomes)
    record_property("stored", stored)
    record_property("kept and named", len(outcomes) - stored)


def with_temporary_folders_on(tmp, var_tmp):
    """A command prefix. The sandbox may be under either, so it goes by way of /mnt."""
    script = """
        mount -t tmpfs tmpfs /mnt && mkdir /mnt/1 /mnt/2
        mount --bind "$1" /mnt/1 && mount --bind "$2" /mnt/2 && exec 3<"$3"
        mount --bind /mnt/1 /tmp && mount --bind /mnt/2 /var/tmp && exec /proc/self/fd/3
    """
    return ["unshare", "--mount", "sh", "-ec", script, "sh", tmp, var_tmp]


def test_a_payload_goes_to_the_last_folder_with_room(box, ledger, disk):
    fill_disk(disk)
    image = ledger.image(100)
    command = [*with_temporary_folders_on(disk, box.tmp), HOOK]
    reply = box.run(command, ledger.event(image), env={"HOME": "/tmp", "TMPDIR": "/tmp"}).stdout
    assert b"is kept in /var/tmp/agent-media-" in reply
    assert [path.read_bytes() for path in box.tmp.glob("*/*.png")] == [image]


def test_with_no_room_anywhere_the_result_is_left_whole(box, ledger, disk):
    fill_disk(disk)
    command = [*with_temporary_folders_on(disk, disk), HOOK]
    done = box.run(command, ledger.event(ledger.image(100)), env={"HOME": "/tmp", "TMPDIR": "/tmp"})
    assert b"updatedToolOutput" not in done.stdout and b"No space left" in done.stdout


def test_rm_and_gc_make_room_on_a_full_disk(box, ledger, disk):
    ids = ledger.fill(3, side=400) + ledger.fill(300, side=12)
    fill_disk(disk)
    box.cli("rm", ids[0])
    fill_disk(disk)
    assert box.json("gc", env={"AGENT_MEDIA_NOW": "4000000000"})["expired"] == len(ids) - 1
    assert list((box.store / "blobs").iterdir()) == []
    assert ledger.problems() == []


def test_a_repair_without_room_to_salvage_leaves_the_index(box, ledger, disk):
    ledger.fill(300, side=12)
    without_log(box)
    with (box.store / "index.db").open("r+b") as index:
        index.write(bytes(2048))
    fill_disk(disk, leave=100 * 1024)
    assert b"No space left" in box.run([CLI, "verify", "--repair"], status=1).stderr
    (disk / "ballast").unlink()
    box.cli("verify", "--repair")
    ledger.check_promises()


def by_mount(box, disk):
    subprocess.run(["mount", "-o", "remount,ro,bind", disk], check=True)
    return []


def by_permissions(box, disk):
    box.run(["chmod", "-R", "a-w", box.store])
    return WITHOUT_PRIVILEGE


def as_left(box):
    assert (box.store / "index.db-wal").stat().st_size


def without_shared_memory(box):
    (box.store / "index.db-shm").unlink()


def without_log(box):
    box.run(["python3", "-c", CHECKPOINT, box.store / "index.db"])
    assert not (box.store / "index.db-wal").exists()


CHECKPOINT = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('PRAGMA wal_checkpoint')"


@pytest.mark.parametrize("state", [as_left, without_shared_memory, without_log])
@pytest.mark.parametrize("protect", [by_mount, by_permissions])
def test_a_read_only_store_is_read_and_captures_are_kept(box, ledger, disk, protect, state):
    first, _ = ledger.fill(2)
    state(box)
    prefix = protect(box, disk)
    before = snapshot(box.store)

    ledger.check_promises(prefix)
    box.run([*prefix, CLI, "verify"])
    copy = box.run([*prefix, CLI, "expand"], f"agent-media:{first}/path").stdout
    with open(copy, "rb") as file:
        assert file.read() == ledger.promised[first]
    assert str(box.store).encode() in box.run([*prefix, CLI, "rm", first], status=1).stderr
    (kept,) = ledger.capture(ledger.image(), prefix=prefix)
    assert box.tmp in kept.parents and kept.parent.stat().st_mode & 0o077 == 0
    assert snapshot(box.store) == before
