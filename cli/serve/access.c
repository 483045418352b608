// SPDX-License-Identifier: MIT
/* TLS and tokens, by OpenSSL. */
#include "serve/access.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <string.h>

#include "common/fail.h"

#define LONGEST_TOKEN 4096
#define SPACES " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SCHEME "Bearer "

static const char *const option[ACCESS_FILES] = { "--tls-cert", "--tls-key", "--tls-client-ca",
						  "--bearer-token-file" };

static int refuse(const struct access *access, enum access_file file, const char *why,
		  const char *wanted)
{
	return fail("cannot use %s %s: %s; give %s", option[file], access->path[file], why, wanted);
}

static int refuse_pem(const struct access *access, enum access_file file, const char *wanted)
{
	unsigned long code = ERR_get_error();

	ERR_clear_error();
	return refuse(access, file,
		      ERR_GET_LIB(code) == ERR_LIB_SYS ? strerror(ERR_GET_REASON(code))
						       : ERR_reason_error_string(code) ?: "invalid",
		      wanted);
}

static int set_up_tls(const struct access *access, SSL_CTX *tls)
{
	static char no_passphrase[] = "";
	const char *const *path = access->path;

	SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
	/* Without resumed sessions, each connection is checked against the files as they are now.
	 */
	SSL_CTX_set_options(tls, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
	SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(tls, 0);
	SSL_CTX_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
	SSL_CTX_set_default_passwd_cb_userdata(tls, no_passphrase);
	if (!SSL_CTX_use_certificate_chain_file(tls, path[ACCESS_CERTIFICATE]))
		return refuse_pem(access, ACCESS_CERTIFICATE, "a certificate in PEM");
	if (!SSL_CTX_use_PrivateKey_file(tls, path[ACCESS_KEY], SSL_FILETYPE_PEM) ||
	    !SSL_CTX_check_private_key(tls))
		return refuse_pem(access, ACCESS_KEY,
				  "the certificate's key in PEM, with no passphrase");
	if (!path[ACCESS_CLIENT_CA])
		return 0;
	if (!SSL_CTX_load_verify_locations(tls, path[ACCESS_CLIENT_CA], NULL))
		return refuse_pem(access, ACCESS_CLIENT_CA, "certificates in PEM");
	/* A client without a certificate may still connect: the kubelet's probes have none. */
	SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
	return 0;
}

static int read_token(const struct access *access, unsigned char *digest)
{
	static const char wanted[] = "a file of one word, such as from `openssl rand -hex 32`";
	FILE *file = fopen(access->path[ACCESS_TOKEN], "re");
	char text[LONGEST_TOKEN + 2] = "", *token = text;
	size_t size, length = 0;

	if (!file)
		return refuse(access, ACCESS_TOKEN, strerror(errno), wanted);
	size = fread(text, 1, sizeof(text) - 1, file);
	fclose(file);
	if (size > LONGEST_TOKEN)
		return refuse(access, ACCESS_TOKEN, "it is longer than 4096 bytes", wanted);
	if (!strncmp(token, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		token += strlen(BYTE_ORDER_MARK);
	token += strspn(token, SPACES);
	while (token[length] > ' ' && token[length] <= '~')
		length++;
	if (!length || token + length + strspn(token + length, SPACES) != text + size)
		return refuse(access, ACCESS_TOKEN, "it is not one word of ASCII", wanted);
	return SHA256((unsigned char *)token, length, digest) ? 0 : fail("out of memory");
}

/* Note how the files are now, and return whether any has been written or replaced. */
static bool files_changed(struct access *access)
{
	bool changed = false;

	for (size_t i = 0; i < ACCESS_FILES; i++) {
		struct stat now, *before = &access->loaded[i];

		if (!access->path[i] || stat(access->path[i], &now) < 0 || !S_ISREG(now.st_mode))
			continue;
		changed |= now.st_ino != before->st_ino || now.st_size != before->st_size ||
			   memcmp(&now.st_ctim, &before->st_ctim, sizeof(now.st_ctim)) != 0;
		*before = now;
	}
	return changed;
}

static int load_token(struct access *access)
{
	unsigned char digest[TOKEN_DIGEST_BYTES];

	if (!access->path[ACCESS_TOKEN])
		return 0;
	if (read_token(access, digest))
		return EXIT_OWN;
	memcpy(access->token, digest, sizeof(digest));
	return 0;
}

static int load_tls(struct access *access)
{
	const char *const *path = access->path;
	SSL_CTX *tls;

	if (!path[ACCESS_CERTIFICATE] && !path[ACCESS_KEY] && !path[ACCESS_CLIENT_CA])
		return 0;
	if (!path[ACCESS_CERTIFICATE] || !path[ACCESS_KEY])
		return fail("TLS needs both --tls-cert and --tls-key");
	ERR_clear_error();
	tls = SSL_CTX_new(TLS_server_method());
	if (!tls)
		return fail("OpenSSL cannot start; check its configuration");
	if (set_up_tls(access, tls)) {
		SSL_CTX_free(tls);
		return EXIT_OWN;
	}
	SSL_CTX_free(access->tls);
	access->tls = tls;
	return 0;
}

int access_load(struct access *access)
{
	int status;

	files_changed(access);
	status = load_token(access);
	return load_tls(access) ?: status;
}

static void refresh(struct access *access)
{
	if (files_changed(access))
		access_load(access);
}

struct bufferevent *access_stream(struct access *access, struct event_base *base)
{
	SSL *ssl;

	if (!access->tls)
		return bufferevent_socket_new(base, -1, 0);
	refresh(access);
	ssl = SSL_new(access->tls);
	return ssl ? bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_ACCEPTING,
						    BEV_OPT_CLOSE_ON_FREE)
		   : NULL;
}

/* Digests are compared, so that the time taken tells nothing of the token or its length. */
static bool has_token(const struct access *access, struct evhttp_request *request)
{
	const char *text =
		evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
	unsigned char digest[TOKEN_DIGEST_BYTES];

	if (!text || strncasecmp(text, SCHEME, strlen(SCHEME)) != 0)
		return false;
	text += strlen(SCHEME);
	text += strspn(text, " ");
	return SHA256((const unsigned char *)text, strlen(text), digest) &&
	       !CRYPTO_memcmp(digest, access->token, sizeof(digest));
}

int access_check(struct access *access, struct evhttp_request *request)
{
	const SSL *ssl = bufferevent_openssl_get_ssl(
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));

	refresh(access);
	/* A connection does not outlive the certificates that let it in. */
	if (ssl && SSL_get_SSL_CTX(ssl) != access->tls)
		evhttp_add_header(evhttp_request_get_output_headers(request), "Connection",
				  "close");
	if (access->path[ACCESS_CLIENT_CA] &&
	    !(ssl && SSL_get0_peer_certificate(ssl) && SSL_get_verify_result(ssl) == X509_V_OK))
		return HTTP_FORBIDDEN;
	return access->path[ACCESS_TOKEN] && !has_token(access, request) ? HTTP_UNAUTHORIZED
									 : HTTP_OK;
}

void access_free(struct access *access)
{
	SSL_CTX_free(access->tls);
}
