#include "gen/lua_json.h"

#include <lauxlib.h>
#include <math.h>

enum { DEEPEST = 32, MOST_BYTES = 256 << 20, BYTES_A_VALUE = 64 };

static void push_table(lua_State *lua, json_t *container) {
    lua_createtable(lua, (int)json_array_size(container), (int)json_object_size(container));
    size_t index;
    const char *key;
    json_t *item;
    json_array_foreach(container, index, item) {
        push_json(lua, item);
        lua_rawseti(lua, -2, (lua_Integer)index + 1);
    }
    json_object_foreach(container, key, item) {
        push_json(lua, item);
        lua_setfield(lua, -2, key);
    }
}

void push_json(lua_State *lua, json_t *value) {
    luaL_checkstack(lua, 2, "data nested too deeply");
    if (json_is_array(value) || json_is_object(value))
        push_table(lua, value);
    else if (json_is_string(value))
        lua_pushstring(lua, json_string_value(value));
    else if (json_is_integer(value))
        lua_pushinteger(lua, json_integer_value(value));
    else if (json_is_real(value))
        lua_pushnumber(lua, json_real_value(value));
    else if (json_is_boolean(value))
        lua_pushboolean(lua, json_is_true(value));
    else
        lua_pushnil(lua);
}

static json_t *convert(lua_State *lua, int depth, gssize *room);

static json_t *convert_array(lua_State *lua, int depth, gssize *room) {
    g_autoptr(json_t) array = json_array();
    for (lua_Integer i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++) {
        if (json_array_append_new(array, convert(lua, depth + 1, room)) != 0)
            return NULL;
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    return g_steal_pointer(&array);
}

static json_t *convert_table(lua_State *lua, int depth, gssize *room) {
    if (lua_rawlen(lua, -1) > 0)
        return convert_array(lua, depth, room);
    g_autoptr(json_t) object = json_object();
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        if (lua_type(lua, -2) == LUA_TSTRING &&
            json_object_set_new(object, lua_tostring(lua, -2), convert(lua, depth + 1, room)) != 0)
            return NULL;
    return json_object_size(object) ? g_steal_pointer(&object) : json_array();
}

static json_t *convert(lua_State *lua, int depth, gssize *room) {
    *room -= BYTES_A_VALUE + (gssize)lua_rawlen(lua, -1);
    if (depth > DEEPEST || *room < 0 || !lua_checkstack(lua, 2))
        return NULL;
    switch (lua_type(lua, -1)) {
    case LUA_TTABLE:
        return convert_table(lua, depth, room);
    case LUA_TSTRING:
        return text_to_json(lua_tostring(lua, -1));
    case LUA_TBOOLEAN:
        return json_boolean(lua_toboolean(lua, -1));
    case LUA_TNUMBER:
        if (lua_isinteger(lua, -1))
            return json_integer(lua_tointeger(lua, -1));
        return isfinite(lua_tonumber(lua, -1)) ? json_real(lua_tonumber(lua, -1)) : json_null();
    default:
        return json_null();
    }
}

json_t *top_to_json(lua_State *lua) {
    int top = lua_gettop(lua);
    gssize room = MOST_BYTES;
    json_t *value = convert(lua, 0, &room);
    lua_settop(lua, top);
    return value;
}
