/* Built only for the sanitizers. libvips fills GLib's table of quarks, and GLib before 2.78 then
 * abandons the old table without telling LeakSanitizer. No suppression fits it alone, since its
 * trace ends at g_malloc(). A copy of GLib's variables keeps it reachable. */
#include <glib.h>
#include <link.h>
#include <string.h>

static void *volatile variables;

static int copy_variables(struct dl_phdr_info *library, G_GNUC_UNUSED size_t size,
                          G_GNUC_UNUSED void *user)
{
    for (int i = 0; strstr(library->dlpi_name, "libglib-2.0") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        const ElfW(Addr) start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            variables = g_memdup2(GSIZE_TO_POINTER(start), segment->p_memsz);
    }
    return variables != NULL;
}

__attribute__((constructor)) static void keep_first_table(void)
{
    dl_iterate_phdr(copy_variables, NULL);
}
