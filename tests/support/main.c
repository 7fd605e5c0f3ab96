/* lanewise-tests [SUITE...]: runs the named suites, or all of them. */
#include "support/testing.h"

#include "base/file.h"

#include <ftw.h>
#include <limits.h>

enum { EXIT_SKIPPED = 77 };

static int skips;
static lw_device *device;
static char folder[PATH_MAX];

void note_skip(const char *test, const char *reason) {
    printf("skipped %s: %s\n", test, reason);
    skips++;
}

void add_for_each(TCase *tests, const TTest *test, size_t count) {
    const char *wanted = getenv("LANEWISE_TEST_PART");
    char *slash;
    const size_t part = wanted ? strtoul(wanted, &slash, 10) : 1;
    const size_t parts = wanted ? strtoul(slash + (*slash == '/'), NULL, 10) : 1;
    if (part < 1 || part > parts) {
        fputs("LANEWISE_TEST_PART must be i/n, with i from 1 to n\n", stderr);
        exit(2);
    }
    tcase_add_loop_test(tests, test, (int)(count * (part - 1) / parts),
                        (int)(count * part / parts));
}

lw_device *test_device(void) {
    if (!device) {
        assert_ok(lw_open(getenv("LANEWISE_TEST_DEVICE"), &device));
        printf("on %s\n", lw_device_name(device));
    }
    return device;
}

void *upload(const void *bytes, size_t length) {
    void *memory;
    assert_ok(lw_allocate(test_device(), length, &memory));
    assert_ok(lw_write(test_device(), memory, 0, bytes, length));
    return memory;
}

const char *scratch_folder(void) {
    if (!*folder) {
        snprintf(folder, sizeof folder, "/tmp/lanewise-tests-XXXXXX");
        ck_assert_ptr_nonnull(mkdtemp(folder));
    }
    return folder;
}

const char *scratch_file(const char *name, const void *bytes, size_t length) {
    static char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", scratch_folder(), name);
    assert_ok(file_replace(path, bytes, length, S_IRUSR | S_IWUSR));
    return path;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static bool is_wanted(const char *name, int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], name) == 0) return true;
    return argc == 1;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*fill)(TCase *);
    } suites[] = {
#define LIST_SUITE(name) {#name, name##_suite},
        ALL_SUITES(LIST_SUITE)
#undef LIST_SUITE
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* Tests of which strategy ran must not depend on what a probe has saved. */
    setenv("LANEWISE_COSTS", "built-in", 1);
    Suite *suite = suite_create("lanewise");
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        if (!is_wanted(suites[i].name, argc, argv)) continue;
        TCase *tests = tcase_create(suites[i].name);
        suites[i].fill(tests);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    /* A driver does not survive a fork, and takes long to start. */
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    lw_close(device);
    if (*folder) nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failed || run == 0 ? EXIT_FAILURE : skips == run ? EXIT_SKIPPED : EXIT_SUCCESS;
}
