/* The Config call. */
#include "catalog/config_keys.h"
#include "connect/service.h"

typedef struct ConfigCall {
    Arena *arena;
    Config *config;
    LIST_OF(Pb__KeyValue *) pairs;
} ConfigCall;

static const char *string_of(ConfigCall *call, ProtoBytes bytes) {
    return arena_string(call->arena, from_proto(bytes));
}

static void add_pair(ConfigCall *call, const char *key, const char *value) {
    Pb__KeyValue *pair = proto_new(call->arena, &pb__key_value__descriptor);
    pair->key = proto_text(call->arena, key);
    if (value) {
        pair->_value_case = PB__KEY_VALUE___VALUE_VALUE;
        pair->value = proto_text(call->arena, value);
    }
    list_push(call->arena, &call->pairs, pair);
}

/* A builder asks for failures to be silent. But we refuse only what would change results, so they never are. */
static FsStatus set(ConfigCall *call, const Pb__ConfigRequest__Set *operation, FsError *err) {
    bool is_launch = false; /* the launcher sends its builder's options all at once */
    for (size_t i = 0; i < operation->n_pairs; i++) {
        const Pb__KeyValue *pair = operation->pairs[i];
        const char *key = string_of(call, pair->key);
        if (!pair->_value_case)
            return fs_fail(err, "INVALID_CONF_VALUE.REQUIREMENT", "The config \"%s\" needs a value.", key);
        FS_TRY(config_set(call->config, key, string_of(call, pair->value), err));
        is_launch |= strcmp(key, CONFIG_CLASSIC) == 0;
    }
    if (is_launch) config_keep_as_initial(call->config);
    return FS_OK;
}

static FsStatus get(ConfigCall *call, const ProtoBytes *keys, size_t count, bool required, FsError *err) {
    for (size_t i = 0; i < count; i++) {
        const char *key = string_of(call, keys[i]), *value = config_get(call->config, call->arena, key);
        if (!value && required)
            return fs_fail(err, "SQL_CONF_NOT_FOUND",
                           "The SQL config \"%s\" cannot be found. Please verify that the config exists.", key);
        add_pair(call, key, value);
    }
    return FS_OK;
}

/* The caller's default comes before Spark's. */
static void get_with_default(ConfigCall *call, const Pb__ConfigRequest__GetWithDefault *operation) {
    OptionList entries = config_entries(call->config, call->arena);
    for (size_t i = 0; i < operation->n_pairs; i++) {
        const Pb__KeyValue *pair = operation->pairs[i];
        const char *key = string_of(call, pair->key), *value = pair->_value_case ? string_of(call, pair->value) : NULL;
        LIST_EACH (entry, entries)
            if (strcmp(entry->key, key) == 0) value = entry->value;
        add_pair(call, key, value);
    }
}

static void get_all(ConfigCall *call, const char *prefix) {
    OptionList entries = config_entries(call->config, call->arena);
    size_t prefix_size = strlen(prefix);
    LIST_EACH (entry, entries)
        if (strncmp(entry->key, prefix, prefix_size) == 0) add_pair(call, entry->key + prefix_size, entry->value);
}

static FsStatus run(ConfigCall *call, const Pb__ConfigRequest__Operation *operation, FsError *err) {
    switch (operation ? operation->op_type_case : PB__CONFIG_REQUEST__OPERATION__OP_TYPE__NOT_SET) {
    case PB__CONFIG_REQUEST__OPERATION__OP_TYPE_SET: return set(call, operation->set, err);
    case PB__CONFIG_REQUEST__OPERATION__OP_TYPE_GET:
        return get(call, operation->get->keys, operation->get->n_keys, true, err);
    case PB__CONFIG_REQUEST__OPERATION__OP_TYPE_GET_OPTION:
        return get(call, operation->get_option->keys, operation->get_option->n_keys, false, err);
    case PB__CONFIG_REQUEST__OPERATION__OP_TYPE_GET_WITH_DEFAULT:
        get_with_default(call, operation->get_with_default);
        return FS_OK;
    case PB__CONFIG_REQUEST__OPERATION__OP_TYPE_GET_ALL:
        get_all(call, string_of(call, operation->get_all->prefix));
        return FS_OK;
    case PB__CONFIG_REQUEST__OPERATION__OP_TYPE_UNSET:
        for (size_t i = 0; i < operation->unset->n_keys; i++)
            config_unset(call->config, string_of(call, operation->unset->keys[i]));
        return FS_OK;
    case PB__CONFIG_REQUEST__OPERATION__OP_TYPE_IS_MODIFIABLE:
        for (size_t i = 0; i < operation->is_modifiable->n_keys; i++) {
            const char *key = string_of(call, operation->is_modifiable->keys[i]);
            add_pair(call, key, config_is_modifiable(key) ? "true" : "false");
        }
        return FS_OK;
    default: return fs_unsupported(err, "This operation on the configuration");
    }
}

FsStatus handle_config(Request *request, const void *message, void *response, FsError *err) {
    ConfigCall call = {request->arena, session_config(request->client->session)};
    FS_TRY(run(&call, ((const Pb__ConfigRequest *)message)->operation, err));
    Pb__ConfigResponse *answer = response;
    answer->pairs = call.pairs.items;
    answer->n_pairs = call.pairs.count;
    return FS_OK;
}
