"""Creating a file on Windows that never wears its directory's permissions."""

import sys

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes
    from functools import cache
    from pathlib import Path

    _USER_ONLY = "D:P(A;;FA;;;{sid})"  # protected from inheritance; full access for the user and nobody else
    _TOKEN_QUERY = 0x8
    _TOKEN_USER = 1
    _TOKEN_USER_SIZE = 256
    _SDDL_REVISION = 1
    _GENERIC_WRITE = 0x40000000
    _CREATE_NEW = 1
    _NORMAL_FILE = 0x80
    _FILE_EXISTS = 80

    class _SecurityAttributes(ctypes.Structure):
        _fields_ = (("length", wintypes.DWORD), ("descriptor", wintypes.LPVOID), ("inherit", wintypes.BOOL))

    @cache
    def _user_sid() -> str:
        """Administrators own a file made in an elevated shell, so access for its owner would lock the user out."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        security = ctypes.WinDLL("advapi32", use_last_error=True)
        this_process, token, text = wintypes.HANDLE(-1), wintypes.HANDLE(), wintypes.LPWSTR()
        if not security.OpenProcessToken(this_process, _TOKEN_QUERY, ctypes.byref(token)):
            raise ctypes.WinError(ctypes.get_last_error())
        try:
            user, size = ctypes.create_string_buffer(_TOKEN_USER_SIZE), wintypes.DWORD()
            if not (
                security.GetTokenInformation(token, _TOKEN_USER, user, len(user), ctypes.byref(size))
                and security.ConvertSidToStringSidW(wintypes.LPVOID.from_buffer(user), ctypes.byref(text))
            ):
                raise ctypes.WinError(ctypes.get_last_error())
            return str(text.value)
        finally:
            kernel.LocalFree(text)
            kernel.CloseHandle(token)

    def create_owner_only(path: Path, *, exist_ok: bool) -> None:
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        security = ctypes.WinDLL("advapi32", use_last_error=True)
        kernel.CreateFileW.restype = wintypes.HANDLE
        descriptor = wintypes.LPVOID()
        if not security.ConvertStringSecurityDescriptorToSecurityDescriptorW(
            _USER_ONLY.format(sid=_user_sid()), _SDDL_REVISION, ctypes.byref(descriptor), None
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
