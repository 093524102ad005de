"""Makes a site's commands run as root does in a container."""

import ctypes

# CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID, SETPCAP, NET_BIND_SERVICE, NET_RAW, SYS_CHROOT, MKNOD,
# AUDIT_WRITE and SETFCAP.
DOCKERS_CAPABILITIES = {0, 1, 3, 4, 5, 6, 7, 8, 10, 13, 18, 27, 29, 31}


def has_landlock():
    return ctypes.CDLL(None).syscall(444, None, 0, 1) >= 1


def refuse_landlock():
    """Run in the child: makes the kernel answer as one older than 5.13 does."""
    allow, no_such_call, landlock_create_ruleset = 0x7FFF0000, 0x00050000 | 38, 444
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
    assert seccomp.seccomp_rule_add(rules, no_such_call, landlock_create_ruleset, 0) == 0
    assert seccomp.seccomp_load(rules) == 0


def enter(site, with_landlock=False):
    """With Docker's default capabilities, and bubblewrap refused."""
    bwrap = site.folder / "bin/bwrap"
    bwrap.parent.mkdir(exist_ok=True)
    bwrap.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
    bwrap.chmod(0o755)
    site.environment["PATH"] = f"{bwrap.parent}:/usr/bin:/bin"
    site.environment["OPSMITH_STAGING"] = str(site.folder)

    def restrict():
        drop_from_bounding_set = 24
        for capability in set(range(64)) - DOCKERS_CAPABILITIES:
            ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)
        if not with_landlock:
            refuse_landlock()

    site.popen_options["preexec_fn"] = restrict
    return site
