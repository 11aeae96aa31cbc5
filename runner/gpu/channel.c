#include "runner/gpu/channel.h"

#include <errno.h>
#include <sys/socket.h>

static gboolean transfer(int socket, char *bytes, gsize size, gboolean sending) {
    while (size > 0) {
        ssize_t moved =
            sending ? send(socket, bytes, size, MSG_NOSIGNAL) : recv(socket, bytes, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return FALSE;
        bytes += moved;
        size -= moved;
    }
    return TRUE;
}

static gboolean send_part(int socket, GBytes *part) {
    gsize size = 0;
    char *bytes = part ? (char *)g_bytes_get_data(part, &size) : NULL;
    return transfer(socket, (char *)&size, sizeof size, TRUE) &&
           transfer(socket, bytes, size, TRUE);
}

static GBytes *receive_part(int socket) {
    gsize size;
    if (!transfer(socket, (char *)&size, sizeof size, FALSE))
        return NULL;
    g_autofree char *bytes = g_malloc(size);
    return transfer(socket, bytes, size, FALSE) ? g_bytes_new_take(g_steal_pointer(&bytes), size)
                                                : NULL;
}

gboolean channel_send(int socket, const json_t *message, GBytes *payload) {
    g_autoptr(GBytes) text = json_to_bytes(message);
    return send_part(socket, text) && send_part(socket, payload);
}

json_t *channel_receive(int socket, GBytes **payload) {
    g_autoptr(GBytes) text = receive_part(socket);
    g_autoptr(GBytes) bytes = text ? receive_part(socket) : NULL;
    if (!bytes)
        return NULL;
    if (payload)
        *payload = g_steal_pointer(&bytes);
    return json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, NULL);
}
