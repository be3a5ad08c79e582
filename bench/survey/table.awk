# Makes the survey's table from records of the form INTERFACE BACKEND RANKS CASE QUANTITY VALUE.

BEGIN {
    operations = split("load csr triplets by_rows copy_out multiply multiply_many solve_lower " \
                       "add square set_up solve refresh whole", operation)
    split("Load|From CSR|From triplets|Row by row|Copy out|A x|A X (4)|L \\ b|A + A|A A|" \
          "Set-up|Solve|Refresh|Process", heading, "|")
    interface["host"] = "C, host"; interface["device"] = "C, device"
    interface["fortran"] = "Fortran"; interface["program"] = "Program"
}

NF != 6 { $1 = $2 = $3 = ""; sub(/^ +/, ""); print; next }
$4 == "machine" { machine[$5] = $6; next }
{
    key = $1 " " $2 " " $3 " " $4
    if (!(key in known))
        known[order[++rows] = key]
    figure[key, $5] = $6
}

# Three digits, with no exponent.
function digits(value) {
    return sprintf(value >= 99.5 ? "%.0f" : value >= 9.95 ? "%.1f" : value >= 0.995 ? "%.2f" : "%.2g",
                   value)
}

function factor(value) {
    return sprintf(value >= 9.95 ? "%.0f" : "%.1f", value)
}

# The least seconds for an operation, or 0. Fortran and the program move the bytes that C does.
function bound(key, name,    part, backend, twin, seconds) {
    split(key, part, " ")
    if (name == "load")
        return machine["cpu_bandwidth"] ? figure[key, "load.bytes"] / machine["cpu_bandwidth"] : 0
    backend = part[1] == "program" ? figure[key, "chose"] : part[2]
    sub(/,file$/, "", part[4])
    twin = (part[1] == "device" || (part[1] == "program" && backend == "cuda") ? "device" : "host") \
           " " backend " " part[3] " " part[4]
    if (!figure[twin, name ".bytes"] || !machine[backend "_bandwidth"])
        return 0
    seconds = figure[twin, name ".bytes"] / machine[backend "_bandwidth"]
    if (figure[twin, name ".bus_bytes"] > 0)
        seconds += figure[twin, name ".bus_bytes"] / machine["bus_bandwidth"]
    # A wait for the GPU, and one more for each iteration. Kernels on device arrays need none.
    if (name == "solve")
        seconds += figure[key, "iterations"] * machine[backend "_latency"]
    if (part[1] != "device" || name !~ /^(multiply|solve_lower)/)
        seconds += machine[backend "_latency"]
    return seconds
}

function cell(key, name,    seconds, least, text) {
    if (!(seconds = figure[key, name]))
        return ""
    text = digits(1e3 * seconds)
    if ((least = bound(key, name)) > 0)
        text = text " (" factor(seconds / least) ")"
    if (figure[key, name ".peer"] + 0 > 0)
        text = text " [" factor(figure[key, name ".peer"] / seconds) "]"
    return text
}

function print_row(key,    part, line, i) {
    split(key, part, " ")
    gsub(/,/, ", ", part[4])
    line = "| " interface[part[1]] " | " part[2] (part[2] == "auto" ? ": " figure[key, "chose"] : "") \
           (part[3] > 1 ? ", " part[3] " ranks" : "") " | " part[4] " | " figure[key, "rows"] + 0
    for (i = 1; i <= operations; i++)
        line = line " | " cell(key, operation[i])
    print line " | " figure[key, "iterations"] + 0 \
          (figure[key, "solver"] ? " " figure[key, "solver"] : "") " | " \
          (figure[key, "memory"] ? digits(figure[key, "memory"] / 1e6) : "") " |"
}

END {
    if (machine["cpu_bandwidth"])
        printf "The CPU's triad moves %.0f GB/s.\n", machine["cpu_bandwidth"] / 1e9
    if (machine["bus_bandwidth"])
        printf "The bus moves %.0f GB/s, and a wait for the GPU takes %.1f us.\n",
               machine["bus_bandwidth"] / 1e9, 1e6 * machine["cuda_latency"]
    line = "\n| Interface | Back end | Problem | Rows"
    rule = "|---|---|---|---"
    for (i = 1; i <= operations; i++) {
        line = line " | " heading[i]
        rule = rule "|---"
    }
    print line " | Iterations | MB |\n" rule "|---|---|"
    for (i = 1; i <= rows; i++)
        print_row(order[i])
}
