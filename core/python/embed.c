#include "python/embed.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define SECONDS_FOR_THE_GIL 2.0

/* These have the same signatures in every Python 3. */
static struct {
    wchar_t *(*Py_DecodeLocale)(const char *text, size_t *size);
    void (*Py_SetProgramName)(const wchar_t *name);
    void (*Py_InitializeEx)(int handles_signals);
    int (*Py_IsInitialized)(void);
    int (*Py_FinalizeEx)(void);
    int (*PyRun_SimpleStringFlags)(const char *code, void *flags);
    void *(*PyEval_SaveThread)(void);
    void (*PyEval_RestoreThread)(void *thread);
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int state);
} api;

enum phase {
    ABSENT,
    RUNNING,
    ASKED_TO_END,
    ENDING, /* its main thread has the GIL */
};

/* Python must be ended by the thread that started it, so it has a main thread of its own. */
static struct {
    GMutex lock;
    GCond changed;
    enum phase phase;
    GThread *thread;
    _Atomic pid_t process;
} host;

#define BIND(library, name) ((api.name = dlsym(library, #name)) != NULL)

static bool bind_api(void *library)
{
    return BIND(library, Py_DecodeLocale) && BIND(library, Py_SetProgramName) &&
           BIND(library, Py_InitializeEx) && BIND(library, Py_IsInitialized) &&
           BIND(library, Py_FinalizeEx) && BIND(library, PyRun_SimpleStringFlags) &&
           BIND(library, PyEval_SaveThread) && BIND(library, PyEval_RestoreThread) &&
           BIND(library, PyGILState_Ensure) && BIND(library, PyGILState_Release);
}

static void enter_phase(enum phase phase)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host.lock);
    host.phase = phase;
    g_cond_broadcast(&host.changed);
}

static bool await_phase(enum phase phase, double timeout)
{
    const int64_t deadline = fv_deadline(timeout);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host.lock);
    while (host.phase < phase && fv_wait_until(&host.changed, &host.lock, deadline))
        continue;
    return host.phase >= phase;
}

/* Importing `signal` takes over SIGINT if no one has, and only the main thread can undo that. */
static const char leave_signals_alone[] =
    "import signal, sys\n"
    "if signal.getsignal(signal.SIGINT) is signal.default_int_handler:\n"
    "    signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
    "import threading\n" /* which takes the thread that imports it for the main one */
    "sys.stdout and sys.stdout.reconfigure(line_buffering=True)\n";

static void *run_main_thread(void *executable)
{
    /* Python finds its virtual environment from this. */
    api.Py_SetProgramName(api.Py_DecodeLocale(executable, NULL));
    api.Py_InitializeEx(0);
    api.PyRun_SimpleStringFlags(leave_signals_alone, NULL);
    void *thread = api.PyEval_SaveThread();
    enter_phase(RUNNING);
    await_phase(ASKED_TO_END, FV_FOREVER);
    api.PyEval_RestoreThread(thread);
    enter_phase(ENDING);
    api.Py_FinalizeEx();
    return NULL;
}

/* As at the end of a Python program, `atexit` functions run and open files are flushed. */
static void end_interpreter(void)
{
    if (atomic_exchange(&host.process, 0) != getpid())
        return;
    enter_phase(ASKED_TO_END);
    if (await_phase(ENDING, SECONDS_FOR_THE_GIL))
        g_thread_join(host.thread);
}

static int count_libraries(struct dl_phdr_info *info, size_t size G_GNUC_UNUSED, void *count)
{
    *(uint64_t *)count = info->dlpi_adds;
    return 1;
}

/* Exit handlers run in the reverse order of their registering, destructors among them. */
void fv_python_renew_exit_handler(void)
{
    static _Atomic uint64_t known;
    uint64_t count = 0;
    if (host.process && dl_iterate_phdr(count_libraries, &count) &&
        atomic_exchange(&known, count) != count)
        (void)atexit(end_interpreter);
}

static char *existing_module_path(const char *name)
{
    g_autofree char *path = fv_module_path(name);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_canonicalize_filename(path, NULL) : NULL;
}

/* A wheel has the library inside the package, at fovea/_prefix/lib. */
static char *find_host_script(void)
{
    char *beside = existing_module_path("python/fovea/_host.py");
    return beside ? beside : existing_module_path("../../../_host.py");
}

/* Of a wheel, that of the environment whose lib/pythonX.Y/site-packages it is in. */
static char *choose_python(const char *script)
{
    const char *chosen = g_getenv("FOVEA_PYTHON");
    if (chosen && *chosen)
        return g_strdup(chosen);
    g_autofree char *own = g_canonicalize_filename("../../../../../bin/python3", script);
    const bool installed = g_str_has_suffix(script, "/site-packages/fovea/_host.py") &&
                           g_file_test(own, G_FILE_TEST_IS_EXECUTABLE);
    return g_strdup(installed ? own : "python3");
}

/* The script answers with the paths of the interpreter and of its library, or says what it lacks.
 */
static fv_status ask_python(const char *script, char **executable, char **library)
{
    g_autofree char *python = choose_python(script), *answer = NULL, *complaint = NULL;
    g_autoptr(GError) error = NULL;
    int outcome;
    if (!g_spawn_sync(NULL, (char *[]){python, (char *)script, NULL}, NULL, G_SPAWN_SEARCH_PATH,
                      NULL, NULL, &answer, &complaint, &outcome, &error))
        return fv_fail(FV_FAILED,
                       "it needs Python, and '%s' cannot be started; install Python 3.10 or later, "
                       "or name one in FOVEA_PYTHON",
                       python);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(answer), "\n", -1);
    const guint count = g_strv_length(lines);
    if (outcome != 0 || count < 2) {
        const char *last = strrchr(g_strchomp(complaint), '\n');
        return fv_fail(FV_FAILED, "'%s' cannot run it: %s", python,
                       last         ? last + 1
                       : *complaint ? complaint
                                    : "it is not Python; correct FOVEA_PYTHON");
    }
    *executable = g_strdup(lines[count - 2]);
    *library = g_strdup(lines[count - 1]);
    return FV_OK;
}

static fv_status start_interpreter(const char *script)
{
    g_autofree char *executable = NULL, *path = NULL;
    FV_TRY(ask_python(script, &executable, &path));
    /* Global, since extensions are not linked to it. */
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library || !bind_api(library))
        return fv_fail(FV_FAILED, "cannot use the library of '%s': %s", executable, dlerror());
    /* Embedded, Python would otherwise take the C locale's text for ASCII. */
    int *utf8_mode = dlsym(library, "Py_UTF8Mode");
    if (utf8_mode)
        *utf8_mode = 1;
    g_autoptr(GError) error = NULL;
    host.thread = g_thread_try_new("fovea-python", run_main_thread, executable, &error);
    if (!host.thread)
        return fv_fail(FV_FAILED, "cannot start Python: %s", error->message);
    await_phase(RUNNING, FV_FOREVER);
    host.process = getpid();
    return FV_OK;
}

/* As a Python expression, whatever its bytes. */
static void append_path(GString *code, const char *path)
{
    g_string_append(code, "__import__('os').fsdecode(b'");
    for (; *path; path++)
        g_string_append_printf(code, "\\x%02x", (guchar)*path);
    g_string_append(code, "')");
}

static fv_status import_package(const char *script)
{
    g_autofree char *library = existing_module_path("../libfovea.so.1");
    g_autoptr(GString) code = g_string_new("__import__('runpy').run_path(");
    append_path(code, script);
    g_string_append(code, ")['import_package'](");
    append_path(code, library ? library : "");
    g_string_append(code, ")");
    const int state = api.PyGILState_Ensure();
    const int failed = api.PyRun_SimpleStringFlags(code->str, NULL);
    api.PyGILState_Release(state);
    return failed
               ? fv_fail(FV_FAILED, "Python could not import Fovea's package; it has printed why")
               : FV_OK;
}

fv_status fv_python_embed(void)
{
    g_autofree char *script = find_host_script();
    g_autofree char *binding = existing_module_path("python/binding.py");
    if (!script || !binding)
        return fv_fail(FV_FAILED, "this Fovea was built without its Python package; install "
                                  "python3-cffi and build it again, or install Fovea with pip");
    /* The application may have an interpreter of its own. */
    if (!bind_api(RTLD_DEFAULT) || !api.Py_IsInitialized())
        FV_TRY(start_interpreter(script));
    return import_package(script);
}
