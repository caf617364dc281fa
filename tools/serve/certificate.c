#include "certificate.h"

#include <glib.h>
#include <gnutls/x509.h>
#include <string.h>

enum {
    MAX_CHAIN = 16,
};

struct identity {
    gnutls_pcert_st chain[MAX_CHAIN];
    unsigned length;
    gnutls_privkey_t key;
};

struct files {
    char *chain, *key, *key_path;
};

static void clear_files(struct files *files)
{
    g_free(files->chain);
    g_free(files->key);
    g_free(files->key_path);
}

typedef struct files owned_files;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(owned_files, clear_files)

static struct {
    const char *path, *key_path;
    GMutex lock; /* guards the rest */
    /* The newest first. A handshake borrows one and never says when it is done, so all are kept. */
    GSList *identities;
    char *digest; /* of the files when they were last looked at, or why they could not be read */
} current;

/* NAME.key is OpenSSL's habit, and privkey.pem that of Certbot. */
static char *find_key(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    char *dot = strrchr(name, '.');
    g_autofree char *own = g_strdup_printf("%s/%.*s.key", folder,
                                           (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    g_autofree char *usual = g_build_filename(folder, "privkey.pem", NULL);
    if (g_file_test(own, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&own);
    return g_file_test(usual, G_FILE_TEST_EXISTS) ? g_steal_pointer(&usual) : NULL;
}

static fv_status read_files(struct files *files)
{
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(current.path, &files->chain, NULL, &error))
        return fv_fail(FV_INVALID, "%s", error->message);
    if (!strstr(files->chain, "-----BEGIN CERTIFICATE-----"))
        return fv_fail(FV_INVALID,
                       "%s holds no PEM certificate; 'openssl x509' or 'openssl pkcs12' converts "
                       "other forms",
                       current.path);
    files->key_path = current.key_path                           ? g_strdup(current.key_path)
                      : strstr(files->chain, "PRIVATE KEY-----") ? g_strdup(current.path)
                                                                 : find_key(current.path);
    if (!files->key_path)
        return fv_fail(FV_INVALID, "there is no private key in %s or beside it; give --tls-key",
                       current.path);
    if (!g_file_get_contents(files->key_path, &files->key, NULL, &error))
        return fv_fail(FV_INVALID, "%s", error->message);
    if (strstr(files->key, "BEGIN ENCRYPTED") || strstr(files->key, "4,ENCRYPTED"))
        return fv_fail(FV_INVALID, "the key in %s has a passphrase; 'openssl pkey' removes it",
                       files->key_path);
    return FV_OK;
}

static gnutls_datum_t datum_of(const char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

static void free_identity(struct identity *identity)
{
    for (unsigned i = 0; i < identity->length; i++)
        gnutls_pcert_deinit(&identity->chain[i]);
    gnutls_privkey_deinit(identity->key);
    g_free(identity);
}

/* Only a set of credentials compares the two. */
static int check_pair(const gnutls_datum_t *chain, const gnutls_datum_t *key)
{
    gnutls_certificate_credentials_t credentials;
    int error = gnutls_certificate_allocate_credentials(&credentials);
    if (error < 0)
        return error;
    error = gnutls_certificate_set_x509_key_mem(credentials, chain, key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return error;
}

static fv_status parse(const struct files *files, struct identity *identity)
{
    const gnutls_datum_t chain = datum_of(files->chain), key = datum_of(files->key);
    unsigned length = MAX_CHAIN;
    int error =
        gnutls_pcert_list_import_x509_raw(identity->chain, &length, &chain, GNUTLS_X509_FMT_PEM, 0);
    if (error < 0)
        return fv_fail(FV_INVALID, "%s is damaged: %s", current.path, gnutls_strerror(error));
    identity->length = length;
    if (gnutls_privkey_init(&identity->key) < 0 ||
        gnutls_privkey_import_x509_raw(identity->key, &key, GNUTLS_X509_FMT_PEM, NULL, 0) < 0)
        return fv_fail(FV_INVALID, "%s holds no PEM private key, or a damaged one",
                       files->key_path);
    error = check_pair(&chain, &key);
    if (error == GNUTLS_E_CERTIFICATE_KEY_MISMATCH)
        return fv_fail(FV_INVALID, "the key in %s is not that of the first certificate in %s",
                       files->key_path, current.path);
    return error < 0 ? fv_fail(FV_INVALID, "%s: %s", current.path, gnutls_strerror(error)) : FV_OK;
}

/* The cameras are to run all the same, so it is no error. */
static void warn_if_expired(const struct identity *identity)
{
    gnutls_x509_crt_t leaf;
    if (gnutls_pcert_export_x509((gnutls_pcert_st *)identity->chain, &leaf) < 0)
        return;
    if (gnutls_x509_crt_get_expiration_time(leaf) < time(NULL))
        fv_log(FV_LOG_WARNING, "the certificate in %s has expired", current.path);
    gnutls_x509_crt_deinit(leaf);
}

/* FV_SKIP if the files are as they were. Their contents tell that even behind a symbolic link. */
static fv_status refresh(void)
{
    g_auto(owned_files) files = {0};
    const fv_status status = read_files(&files);
    g_autofree char *whole =
        status == FV_OK ? g_strconcat(files.chain, files.key, NULL) : g_strdup(fv_error_message());
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
    if (g_strcmp0(digest, current.digest) == 0)
        return FV_SKIP;
    g_free(current.digest);
    current.digest = g_steal_pointer(&digest);
    FV_TRY(status);
    struct identity *identity = g_new0(struct identity, 1);
    if (parse(&files, identity) != FV_OK) {
        free_identity(identity);
        return FV_INVALID;
    }
    warn_if_expired(identity);
    current.identities = g_slist_prepend(current.identities, identity);
    return FV_OK;
}

fv_status certificate_open(const char *path, const char *key_path)
{
    current.path = path;
    current.key_path = key_path;
    return refresh() == FV_OK ? FV_OK
                              : fv_fail(FV_INVALID, "--tls-cert: error: %s", fv_error_message());
}

int certificate_retrieve(gnutls_session_t session G_GNUC_UNUSED,
                         const gnutls_datum_t *authorities G_GNUC_UNUSED,
                         int authority_count G_GNUC_UNUSED,
                         const gnutls_pk_algorithm_t *algorithms G_GNUC_UNUSED,
                         int algorithm_count G_GNUC_UNUSED, gnutls_pcert_st **chain,
                         unsigned *length, gnutls_privkey_t *key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&current.lock);
    const fv_status status = refresh();
    if (status == FV_OK)
        fv_log(FV_LOG_INFO, "took the new certificate in %s", current.path);
    else if (status != FV_SKIP)
        fv_log(FV_LOG_WARNING, "keeping the old certificate: %s", fv_error_message());
    struct identity *identity = current.identities->data;
    *chain = identity->chain;
    *length = identity->length;
    *key = identity->key;
    return 0;
}
