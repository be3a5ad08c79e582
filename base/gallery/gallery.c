#include "base/gallery/gallery.h"

#include "base/gallery/grid_kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_SIZE = 1000000, NAMES_SIZE = 256 };

static const struct model {
    const char *name;
    void (*generate)(struct model_request request, kr_problem *problem);
    int variant;
} models[] = {
    {"poisson7", generate_grid, POISSON7},
    {"poisson27", generate_grid, POISSON27},
    {"diffusion7", generate_grid, DIFFUSION7},
    {"convdiff7", generate_grid, CONVDIFF7},
};

enum { MODEL_COUNT = sizeof models / sizeof *models };

static const struct model *model_named(const char *source)
{
    size_t length = strcspn(source, ":");
    for (const struct model *model = models; model < models + MODEL_COUNT; model++)
        if (strlen(model->name) == length && strncmp(model->name, source, length) == 0)
            return model;
    return NULL;
}

bool is_model_name(const char *source)
{
    if (model_named(source) && strchr(source, ':'))
        return true;
    bool looks_like_one = model_named(source) || (strchr(source, ':') && !strpbrk(source, "./"));
    return looks_like_one && access(source, F_OK) != 0;
}

static void refuse_name(kr_context *context, const char *source)
{
    char names[NAMES_SIZE] = "";
    for (int i = 0; i < MODEL_COUNT; i++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", models[i].name);
    }
    set_error(context, KR_ERROR_ARGUMENT,
              "'%.200s' is neither a file nor a model problem. A model problem is NAME:N, with N "
              "from 1 to %d and NAME one of %s",
              source, LARGEST_SIZE, names);
}

void gallery_generate(kr_context *context, const char *source, struct problem_settings settings,
                      kr_problem *problem)
{
    const struct model *model = model_named(source);
    const char *colon = strchr(source, ':');
    char *end = NULL;
    int64_t size = colon ? strtoll(colon + 1, &end, 10) : 0;
    if (!model || size < 1 || size > LARGEST_SIZE || *end)
        refuse_name(context, source);
    if (!same_on_all_ranks(context, failed(context) ? -1 : size * MODEL_COUNT + (model - models)) &&
        all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "the model problem differs between ranks");
    if (model && !failed(context))
        model->generate((struct model_request){context, size, model->variant, settings}, problem);
}
