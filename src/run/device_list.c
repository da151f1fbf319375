#include "run/device_list.h"

#include "engine/choice.h"

static json_t *precisions_of(const ae_device_info *info, ae_engine_choice engine) {
    json_t *names = json_array();
    for (ae_precision precision = 0; precision < AE_FASTEST; precision++)
        if (ae_device_offers(info, engine, precision))
            json_array_append_new(names, json_string(ae_precision_name(precision)));
    return names;
}

static json_t *describe_device(const ae_device_info *info, bool chosen) {
    return json_pack("{ss ss ss ss si sI s{so so} sb sb}", "name", info->name, "kind",
                     ae_device_kind_name(info->kind), "platform", info->platform, "driver", info->driver,
                     "compute_units", (int)info->compute_units, "memory_bytes", (json_int_t)info->memory,
                     "engines", "clblast", precisions_of(info, AE_ENGINE_CLBLAST), "fused",
                     precisions_of(info, AE_ENGINE_FUSED), "default", chosen, "usable", !info->too_old);
}

static void write_engines(FILE *stream, json_t *engines) {
    const char *engine;
    json_t *precisions;
    json_object_foreach(engines, engine, precisions) {
        for (size_t i = 0; i < json_array_size(precisions); i++) {
            if (i == 0)
                fprintf(stream, "   %s engine:", engine);
            fprintf(stream, " %s%s", json_string_value(json_array_get(precisions, i)),
                    i + 1 == json_array_size(precisions) ? "\n" : ",");
        }
    }
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const json_t *devices = json_object_get(json, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        fprintf(stream, "%zu  %s%s\n   %s, %.0f compute units, %.1f GiB; %s, driver %s\n", i,
                ae_json_get_text(device, "name"),
                json_is_true(json_object_get(device, "default")) ? " (default)" : "",
                ae_json_get_text(device, "kind"), ae_json_get_number(device, "compute_units"),
                ae_json_get_number(device, "memory_bytes") / (1 << 30), ae_json_get_text(device, "platform"),
                ae_json_get_text(device, "driver"));
        write_engines(stream, json_object_get(device, "engines"));
        if (!json_is_true(json_object_get(device, "usable")))
            fputs("   cannot be used: its driver does not compile OpenCL C 1.2\n", stream);
    }
    if (*ae_json_get_text(json, "advice"))
        fprintf(stream, "\n%s\n", ae_json_get_text(json, "advice"));
    return true;
}

bool ae_list_devices(ae_result **result, ae_error *error) {
    ae_device_list list;
    if (!ae_discover(&list, error))
        return false;
    const ae_device_info *chosen = ae_choose_device(&list, "auto", 0, error);
    json_t *devices = json_array();
    for (const ae_device_info *info = list.devices; info < list.devices + list.count; info++)
        json_array_append_new(devices, describe_device(info, info == chosen));
    json_t *json = json_pack("{so ss?}", "devices", devices, "advice", ae_hidden_gpu_advice(&list));
    return ae_result_create(result, json, describe, error);
}
