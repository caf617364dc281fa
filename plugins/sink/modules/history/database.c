#include "database.h"

#include "common/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUSY_MILLISECONDS = 1000,
};

void database_fail(struct database *self, enum database_fault fault, const char *format, ...)
{
    if (self->fault)
        return;
    va_list values;
    va_start(values, format);
    self->fault = fault;
    self->error = g_strdup_vprintf(format, values);
    va_end(values);
}

void database_fail_as_damaged(struct database *self, const char *cause)
{
    database_fail(self, DATABASE_REFUSED,
                  DATABASE_NAME
                  " is damaged (%s), and is left as it is; move " DATABASE_NAME
                  "* out of the data folder, and then a backup or a new one can take its place",
                  cause);
}

static bool is_out_of_space(const struct database *self, int code)
{
    /* The files beside the database report a full disk as any other failure. */
    const char *path = self->handle ? sqlite3_db_filename(self->handle, "main") : NULL;
    return code == SQLITE_FULL || ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && path &&
                                   disk_reserve_left(path) <= 0);
}

static void judge(struct database *self, int result)
{
    const int code = result & 0xff;
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return;
    const int cause = sqlite3_system_errno(self->handle);
    /* The statements are constants, so an error in one means that a table is not as it was. */
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
        code == SQLITE_CONSTRAINT)
        database_fail_as_damaged(self, sqlite3_errmsg(self->handle));
    else if (code == SQLITE_BUSY)
        database_fail(self, DATABASE_BUSY, "another program has locked " DATABASE_NAME);
    else if (is_out_of_space(self, code))
        database_fail(self, DATABASE_FAILING, "the data folder's disk is full; free some space");
    else
        database_fail(self, DATABASE_FAILING, "cannot use " DATABASE_NAME ": %s",
                      cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
                          ? g_strerror(cause)
                          : sqlite3_errstr(code));
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

void database_open(struct database *self, const char *folder, bool writes)
{
    *self = (struct database){.statements = g_hash_table_new_full(NULL, NULL, NULL, finalize)};
    g_autofree char *path = g_build_filename(folder, DATABASE_NAME, NULL);
    /* SQLite would let everyone read it. With open(), closing the file would drop the locks of
     * this process's other connections. */
    if (writes && access(path, F_OK) != 0 &&
        (g_mkdir_with_parents(folder, 0700) != 0 ||
         (mknod(path, S_IFREG | 0600, 0) != 0 && errno == ENOSPC))) {
        database_fail(self, DATABASE_FAILING, "cannot make " DATABASE_NAME ": %s",
                      g_strerror(errno));
        return;
    }
    const int mode = writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    judge(self, sqlite3_open_v2(path, &self->handle, mode | SQLITE_OPEN_NOMUTEX, NULL));
    if (self->fault)
        return;
    sqlite3_busy_timeout(self->handle, BUSY_MILLISECONDS);
    sqlite3_db_config(self->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(self->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
}

void database_close(struct database *self)
{
    if (self->handle && self->fault == DATABASE_REFUSED)
        sqlite3_db_config(self->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    g_clear_pointer(&self->statements, g_hash_table_unref);
    sqlite3_close(g_steal_pointer(&self->handle));
    database_clear_fault(self);
}

void database_script(struct database *self, const char *script)
{
    if (!self->fault)
        judge(self, sqlite3_exec(self->handle, script, NULL, NULL, NULL));
}

bool database_commit(struct database *self)
{
    for (sqlite3_stmt *at = NULL; self->handle && (at = sqlite3_next_stmt(self->handle, at));)
        sqlite3_reset(at);
    database_script(self, "COMMIT");
    if (self->handle && !sqlite3_get_autocommit(self->handle))
        sqlite3_exec(self->handle, "ROLLBACK", NULL, NULL, NULL);
    return !self->fault;
}

void database_clear_fault(struct database *self)
{
    self->fault = DATABASE_SOUND;
    g_clear_pointer(&self->error, g_free);
}

static int bind_bytes(sqlite3_stmt *query, int number, GBytes *bytes)
{
    return sqlite3_bind_blob64(query, number, g_bytes_get_data(bytes, NULL),
                               g_bytes_get_size(bytes), SQLITE_STATIC);
}

sqlite3_stmt *database_query(struct database *self, const char *text, const char *types, ...)
{
    if (self->fault)
        return NULL;
    sqlite3_stmt *query = g_hash_table_lookup(self->statements, text);
    if (!query) {
        judge(self, sqlite3_prepare_v2(self->handle, text, -1, &query, NULL));
        g_hash_table_insert(self->statements, (void *)text, query);
    }
    sqlite3_reset(query);
    va_list values;
    va_start(values, types);
    for (int i = 0; types[i] && !self->fault; i++) {
        if (types[i] == 'i')
            judge(self, sqlite3_bind_int64(query, i + 1, va_arg(values, int64_t)));
        else if (types[i] == 'd')
            judge(self, sqlite3_bind_double(query, i + 1, va_arg(values, double)));
        else if (types[i] == 't')
            judge(self, sqlite3_bind_text(query, i + 1, va_arg(values, const char *), -1, NULL));
        else
            judge(self, bind_bytes(query, i + 1, va_arg(values, GBytes *)));
    }
    va_end(values);
    return query;
}

bool database_next(struct database *self, sqlite3_stmt *query)
{
    const int result = self->fault ? SQLITE_DONE : sqlite3_step(query);
    judge(self, result);
    return result == SQLITE_ROW;
}

int64_t database_finish(struct database *self, sqlite3_stmt *query)
{
    int64_t number = 0;
    while (database_next(self, query))
        number = sqlite3_column_int64(query, 0);
    return number;
}
