/* Every option table in one list. It lives here because only the solver knows all components. */
#include "base/algebra/convert.h"
#include "base/dist/dirichlet.h"
#include "base/dist/indices.h"
#include "base/dist/triangle.h"
#include "base/problem.h"
#include "krylov/method.h"
#include "krylov/request.h"

#include <stdio.h>
#include <string.h>

struct entry {
    const char *scope;
    const struct option *table;
    const char *parent, *choice; /* for the table of a choice: "method" and "gmres" */
};

static const struct entry scopes[] = {
    {"context", .table = backend_option},    {"context", .table = context_options},
    {"matrix", .table = matrix_options},     {"get_csr", .table = export_options},
    {"indices", .table = index_options},     {"dirichlet", .table = dirichlet_options},
    {"triangle", .table = triangle_options}, {"problem", .table = problem_options},
    {"solver", .table = solver_options},     {"solver", prec_choice_options, .parent = "prec"},
};

enum { SCOPE_COUNT = sizeof scopes / sizeof *scopes };

void tolerate_other_scopes(struct options *options)
{
    for (int i = 0; i < SCOPE_COUNT; i++)
        if (strcmp(scopes[i].scope, "solver") != 0)
            options_tolerate(options, scopes[i].table);
}

/* Table number `index`; its scope is NULL past the last. */
static struct entry entry_at_index(int index)
{
    if (index < SCOPE_COUNT)
        return scopes[index];
    index -= SCOPE_COUNT;
    for (int i = 0; method_at(i); i++)
        if (index-- == 0)
            return (struct entry){"solver", method_at(i)->options, "method", method_at(i)->name};
    const struct preconditioner *prec = preconditioner_at(index);
    return prec ? (struct entry){"solver", prec->options, "prec", prec->name} : (struct entry){0};
}

static void describe(struct entry entry, const struct option *option, kr_option_info *info)
{
    *info = (kr_option_info){
        .scope = entry.scope, .default_value = option->default_value, .help = option->help};
    if (entry.choice)
        snprintf(info->applies_to, sizeof info->applies_to, "%s=%s", entry.parent, entry.choice);
    if (entry.parent) {
        snprintf(info->key, sizeof info->key, "%s.%s", entry.parent, option->key);
    } else {
        snprintf(info->key, sizeof info->key, "%s", option->key);
    }
    option_describe_values(NULL, option, info->values, sizeof info->values);
}

int kr_option_describe(int index, kr_option_info *info)
{
    for (int i = 0; info && entry_at_index(i).scope; i++) {
        struct entry entry = entry_at_index(i);
        for (const struct option *option = entry.table; option && option->key; option++)
            if (index-- == 0) {
                describe(entry, option, info);
                return 1;
            }
    }
    return 0;
}
