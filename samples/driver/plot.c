#include "plot.h"

#include "arrays.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEFT = 88, TOP = 72, RIGHT = 40, BOTTOM = 60, WIDTH = 640, LONGEST_TITLE = 64 };

/* A drawing in memory. Coordinates start at the top left of a frame, `width` by `height`. */
struct figure {
    FILE *svg;
    char *text;
    size_t size;
    double width, height;
};

static void draw_text(const struct figure *figure, double x, double y, const char *attributes,
                      const char *text)
{
    fprintf(figure->svg, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
    print_text(figure->svg, text, FOR_XML);
    fputs("</text>\n", figure->svg);
}

static void begin_figure(struct figure *figure, const char *path, const char *subtitle)
{
    figure->svg = open_memstream(&figure->text, &figure->size);
    if (largest_over_ranks(!figure->svg) > 0)
        fail("out of host memory for the plot");
    int width = LEFT + WIDTH + RIGHT;
    int height = TOP + (int)figure->height + BOTTOM;
    fprintf(figure->svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='13' fill='#333'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n<g transform='translate(%d %d)'>\n",
            width, height, width, height, LEFT, TOP);
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char title[LONGEST_TITLE + 4];
    snprintf(title, sizeof title, "%.*s%s", LONGEST_TITLE, name,
             strlen(name) > LONGEST_TITLE ? "..." : "");
    draw_text(figure, 0, -42, "font-size='17' font-weight='bold'", title);
    draw_text(figure, 0, -20, "", subtitle);
}

static void end_figure(const struct program *program, struct figure *figure, const char *across,
                       const char *down)
{
    fprintf(figure->svg, "<rect width='%.1f' height='%.1f' fill='none' stroke='#777'/>\n",
            figure->width, figure->height);
    draw_text(figure, figure->width / 2, figure->height + 44, "text-anchor='middle'", across);
    draw_text(figure, -figure->height / 2, -66, "text-anchor='middle' transform='rotate(-90)'",
              down);
    fputs("</g>\n</svg>\n", figure->svg);
    if (largest_over_ranks(fclose(figure->svg) != 0) > 0)
        fail("out of host memory for the plot");
    require(program, kr_file_write(program->context, program->line.flag[PLOT], figure->text));
    free(figure->text);
}

/* ---- Axes ---- */

/* The least of 1, 2, 5, 10, 20, ... that leaves `spacing` between ticks. */
static int64_t tick_step(double range, double length, double spacing)
{
    int64_t step = 1;
    for (int i = 0; (double)step * length < range * spacing; i++)
        step = i % 3 == 1 ? step / 2 * 5 : step * 2;
    return step;
}

static void draw_tick(const struct figure *figure, bool across, double at, const char *label)
{
    fprintf(figure->svg, across ? "<path d='M%.1f 0v%.1f'" : "<path d='M-4 %.1fh%.1f'", at,
            4 + (across ? figure->height : figure->width));
    fputs(" stroke='#e2e2e2'/>\n", figure->svg);
    if (across)
        draw_text(figure, at, figure->height + 20, "text-anchor='middle'", label);
    else
        draw_text(figure, -8, at + 4, "text-anchor='end'", label);
}

static struct phrase in_millions(int64_t count)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, count ? "%gM" : "0", 1e-6 * (double)count);
    return phrase;
}

/* An axis from `origin` to origin + range, with ticks at round whole numbers. */
static void draw_count_axis(const struct figure *figure, bool across, double origin, double range)
{
    double length = across ? figure->width : figure->height;
    int64_t step = tick_step(range, length, across ? 80 : 50);
    for (int64_t tick = origin > 0 ? step : 0; (double)tick <= origin + range; tick += step)
        draw_tick(figure, across, ((double)tick - origin) / range * length,
                  step < 100000 ? with_commas(tick).text : in_millions(tick).text);
}

/* ---- The convergence history ---- */

/* Powers of ten, and the last iteration. */
struct limits {
    double bottom, top, right;
};

static double height_of(const struct figure *figure, struct limits limits, double level)
{
    return (limits.top - level) / (limits.top - limits.bottom) * figure->height;
}

static void draw_curve(const struct figure *figure, struct limits limits,
                       const struct history *history)
{
    fputs("<polyline fill='none' stroke='#1f5fa8' stroke-width='1.6' stroke-linejoin='round' "
          "points='",
          figure->svg);
    for (const struct span *span = history->span; span < history->span + history->count; span++) {
        double x = (double)span->iteration / limits.right * figure->width;
        double levels[] = {span->highest, span->lowest, span->last};
        for (int i = history->merges ? 0 : 2; i < 3; i++)
            fprintf(figure->svg, "%.1f,%.1f ", x, height_of(figure, limits, levels[i]));
    }
    fputs("'/>\n", figure->svg);
}

void plot_history(const struct program *program, const struct history *history, double verified,
                  const char *subtitle)
{
    double end = isfinite(verified) ? level_of(verified) : 0;
    double last = history->count ? (double)history->span[history->count - 1].iteration : 0;
    struct limits limits = {fmin(floor(end), -1), fmax(ceil(end), 0), fmax(last, 1)};
    for (int i = 0; i < history->count; i++) {
        limits.bottom = fmin(limits.bottom, floor(history->span[i].lowest));
        limits.top = fmax(limits.top, ceil(history->span[i].highest - 1e-6));
    }
    struct figure figure = {.width = WIDTH, .height = 380};
    begin_figure(&figure, program->line.matrix, subtitle);
    draw_count_axis(&figure, true, 0, limits.right);
    int step = (int)tick_step(limits.top - limits.bottom, figure.height, 28);
    for (int power = (int)limits.top / step * step; power >= limits.bottom; power -= step) {
        char label[16];
        snprintf(label, sizeof label, power ? "1e%d" : "1", power);
        draw_tick(&figure, false, height_of(&figure, limits, power), label);
    }
    draw_curve(&figure, limits, history);
    if (isfinite(verified))
        fprintf(figure.svg, "<circle cx='%.1f' cy='%.1f' r='4.5' fill='#c8501e'/>\n",
                last / limits.right * figure.width, height_of(&figure, limits, end));
    char legend[64];
    snprintf(legend, sizeof legend, "\u25CF true residual %.1e", verified);
    draw_text(&figure, figure.width, figure.height + 44, "text-anchor='end' fill='#c8501e'",
              legend);
    end_figure(program, &figure, "iteration", "relative residual that the method watches");
}

/* ---- The sparsity pattern ---- */

enum { MOST_CELLS = 320, SHADES = 5 };

/* The entries in each cell of a grid laid over the matrix. */
struct density {
    int64_t cell_rows, cell_columns; /* the size of a cell */
    int down, across;
    int64_t *count;
    int64_t fullest;
};

static int64_t cell_size(int64_t size)
{
    return size > 0 ? (size - 1) / MOST_CELLS + 1 : 1;
}

static struct density count_entries(const struct host_rows *rows)
{
    struct density grid = {cell_size(rows->layout.global_size),
                           cell_size(rows->columns.global_size), .fullest = 1};
    grid.down = (int)((rows->layout.global_size + grid.cell_rows - 1) / grid.cell_rows);
    grid.across = (int)((rows->columns.global_size + grid.cell_columns - 1) / grid.cell_columns);
    int cells = grid.down * grid.across;
    grid.count = allocate((size_t)cells, sizeof *grid.count);
    for (int64_t i = 0; i < rows->layout.local_size; i++) {
        int64_t *line = grid.count + (rows->layout.first + i) / grid.cell_rows * grid.across;
        for (int64_t k = index_at(rows->start, i); k < index_at(rows->start, i + 1); k++)
            line[index_at(rows->column, k) / grid.cell_columns]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, grid.count, cells, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (int cell = 0; cell < cells; cell++)
        grid.fullest = grid.count[cell] > grid.fullest ? grid.count[cell] : grid.fullest;
    return grid;
}

/* Zero for an empty cell, and then up to SHADES on a logarithmic scale. */
static int shade_at(const struct density *grid, int row, int column)
{
    int64_t count = column < grid->across ? grid->count[row * grid->across + column] : 0;
    if (count == 0 || count == grid->fullest)
        return count ? SHADES : 0;
    return 1 + (int)(SHADES * log((double)count) / log((double)grid->fullest));
}

/* One path, of a rectangle for each run of cells of this shade. */
static void draw_shade(const struct figure *figure, const struct density *grid, int shade)
{
    static const char *const colours[SHADES] = {"#a5c3e6", "#78a4d6", "#4a82c3", "#1f5fa8",
                                                "#0b356b"};
    fprintf(figure->svg, "<path fill='%s' d='", colours[shade - 1]);
    for (int row = 0; row < grid->down; row++)
        for (int column = 0, run = 0; column <= grid->across; column++) {
            bool continues = shade_at(grid, row, column) == shade;
            if (!continues && run > 0)
                fprintf(figure->svg, "M%d %dh%dv1h-%dz", column - run, row, run, run);
            run = continues ? run + 1 : 0;
        }
    fputs("'/>\n", figure->svg);
}

void plot_pattern(const struct program *program, const struct host_rows *rows, int64_t entries)
{
    const double shortest_side = WIDTH / 5.0;
    struct density grid = count_entries(rows);
    double down = fmax((double)rows->layout.global_size, 1);
    double across = fmax((double)rows->columns.global_size, 1);
    struct figure figure = {.width = fmax(WIDTH * across / fmax(down, across), shortest_side),
                            .height = fmax(WIDTH * down / fmax(down, across), shortest_side)};
    char subtitle[512];
    int used = snprintf(
        subtitle, sizeof subtitle, "%s x %s, %s", with_commas(rows->layout.global_size).text,
        with_commas(rows->columns.global_size).text, counted(entries, "entry", "entries").text);
    if (grid.cell_rows * grid.cell_columns > 1)
        snprintf(subtitle + used, sizeof subtitle - (size_t)used,
                 "; a cell is %s x %s, darker if fuller", with_commas(grid.cell_rows).text,
                 with_commas(grid.cell_columns).text);
    begin_figure(&figure, program->line.matrix, subtitle);
    draw_count_axis(&figure, true, 0.5, across);
    draw_count_axis(&figure, false, 0.5, down);
    fprintf(figure.svg, "<g transform='scale(%.6g %.6g)' shape-rendering='crispEdges'>\n",
            figure.width * (double)grid.cell_columns / across,
            figure.height * (double)grid.cell_rows / down);
    for (int shade = 1; shade <= SHADES; shade++)
        draw_shade(&figure, &grid, shade);
    fputs("</g>\n", figure.svg);
    free(grid.count);
    end_figure(program, &figure, "column", "row");
}
