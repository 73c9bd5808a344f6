/* Runs SeedStation in this process, so that Windows shows our name and icon and not Python's. */

#include <windows.h>
#include <pathcch.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#define LONGEST_PATH 32768

static int fail(void) {
    const char *message = "SeedStation could not start: its files are missing or blocked. Install it again.";
#ifdef WINDOW
    MessageBoxA(NULL, message, "SeedStation", MB_ICONERROR);
#else
    fprintf(stderr, "%s\n", message);
#endif
    return 1;
}

int wmain(int count, wchar_t **given) {
    static wchar_t path[LONGEST_PATH];
    GetModuleFileNameW(NULL, path, LONGEST_PATH);
    PathCchRemoveFileSpec(path, LONGEST_PATH);
    PathCchAppend(path, LONGEST_PATH, L"runtime");
    AddDllDirectory(path); /* the libraries find the C++ runtime there */
    PathCchAppend(path, LONGEST_PATH, L"python311.dll");

    HMODULE python = LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!python) return fail();
    int (*py_main)(int, wchar_t **) = (void *)GetProcAddress(python, "Py_Main");

    wchar_t **arguments = calloc(count + 4, sizeof *arguments);
    if (!py_main || !arguments) return fail();
    /* Training runs in a child process, which multiprocessing starts as if this program were python.exe. */
    if (!wcscmp(given[count - 1], L"--multiprocessing-fork")) return py_main(count, given);
    arguments[0] = given[0];
    arguments[1] = L"-I";
    arguments[2] = L"-m";
    arguments[3] = L"seedstation";
    memcpy(arguments + 4, given + 1, (count - 1) * sizeof *given);
    return py_main(count + 3, arguments);
}
