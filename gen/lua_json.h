// JSON to Lua values and back. Private to script.c.
#pragma once

#include "base/json.h"

#include <lua.h>

// May raise a Lua error.
void push_json(lua_State *lua, json_t *value);

// The value on top of the stack, or NULL if it is too large or contains itself. Never raises.
// An empty table is an array; functions become null.
json_t *top_to_json(lua_State *lua);
