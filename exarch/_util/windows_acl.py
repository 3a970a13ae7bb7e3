"""Creating a file on Windows that never wears its directory's permissions."""

from __future__ import annotations

import sys

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes
    from pathlib import Path

    _OWNER_ONLY = "D:P(A;;FA;;;OW)"  # protected from inheritance; full access for the owner and nobody else
    _SDDL_REVISION = 1
    _GENERIC_WRITE = 0x40000000
    _CREATE_NEW = 1
    _NORMAL_FILE = 0x80
    _FILE_EXISTS = 80

    class _SecurityAttributes(ctypes.Structure):
        _fields_ = (("length", wintypes.DWORD), ("descriptor", wintypes.LPVOID), ("inherit", wintypes.BOOL))

    def create_owner_only(path: Path, *, exist_ok: bool) -> None:
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        security = ctypes.WinDLL("advapi32", use_last_error=True)
        kernel.CreateFileW.restype = wintypes.HANDLE
        descriptor = wintypes.LPVOID()
        if not security.ConvertStringSecurityDescriptorToSecurityDescriptorW(
            _OWNER_ONLY, _SDDL_REVISION, ctypes.byref(descriptor), None
        ):
            raise ctypes.WinError(ctypes.get_last_error())
        attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        handle = kernel.CreateFileW(
            str(path), _GENERIC_WRITE, 0, ctypes.byref(attributes), _CREATE_NEW, _NORMAL_FILE, None
        )
        failure = ctypes.get_last_error()
        kernel.LocalFree(descriptor)
        if handle != wintypes.HANDLE(-1).value:
            kernel.CloseHandle(wintypes.HANDLE(handle))
        elif not (exist_ok and failure == _FILE_EXISTS):
            raise ctypes.WinError(failure)
