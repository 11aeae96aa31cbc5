// Messages between the sweep and its worker: a JSON object and maybe some bytes, over a socket.
#pragma once

#include "base/json.h"

#define WORKER_COMMAND "internal-worker"
enum { WORKER_SOCKET = 3 };

// `payload` may be NULL.
gboolean channel_send(int socket, const json_t *message, GBytes *payload);

// NULL when the other side has gone. `payload` may be NULL if none is expected.
json_t *channel_receive(int socket, GBytes **payload);
