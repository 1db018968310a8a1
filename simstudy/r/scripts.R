# A script is a user's file with those that it sources. They are read from the disk once, before a run.
# Every later R process gets that copy, so an edit in the middle of a run cannot take effect.

scripts <- new.env()
active <- NULL  # the script whose code is running
startup_options <- NULL

# Run a script, keep it under `key`, and return the content of its files. Without `files` they are read from
# the disk. `places` are the folders of the files that are running, the innermost first.
load_script <- function(key, folder, file, files) {
  script <- new.env()
  script$from_disk <- is.null(files)
  script$files <- as.list(files)
  script$code <- list()
  script$forks <- list()  # for each function that has been described
  script$folder <- folder
  script$places <- dirname(file)
  script$options <- startup_options
  # A worker of a cluster may lack the folder.
  script$home <- if (dir.exists(folder)) normalizePath(folder) else tempdir()
  # Each script has names of its own, and its own packages come before those that another has attached.
  script$imports <- new.env(parent = globalenv())
  script$names <- new.env(parent = script$imports)

  enter(script, seed = 0)
  suppressPackageStartupMessages(run_file(script, file, script$names))
  script$from_disk <- FALSE
  script$options <- options()[names(startup_options)]
  scripts[[key]] <- script
  list(files = script$files[names(script$code)])
}

# Undo what earlier calls may have set.
enter <- function(script, seed, forks = FALSE) {
  active <<- script
  setwd(script$home)
  script$home <- getwd()
  options(script$options)
  # Under R's usual generator, a forked process takes its seed from the clock.
  set.seed(seed, if (forks) "L'Ecuyer-CMRG" else "Mersenne-Twister", "Inversion", "Rejection")
}

run_file <- function(script, path, envir) {
  places <- script$places
  script$places <- c(dirname(path), places)
  on.exit(script$places <- places)
  value <- NULL
  for (statement in parsed(script, path)) value <- eval(statement, envir)
  invisible(list(value = value, visible = FALSE))
}

# The statements of a file. The first time, its packages are imported and the files that it sources are read.
parsed <- function(script, path) {
  if (is.null(script$code[[path]])) {
    if (script$from_disk) script$files[[path]] <- readBin(path, "raw", file.size(path))
    script$code[[path]] <- parse_bytes(script$files[[path]], basename(path))
    nodes <- nodes_of(script$code[[path]])
    for (package in attached_packages(nodes)) import_package(script, package)
    # A function may source a file only when it is called.
    for (name in literal_sources(nodes)) {
      if (!is.na(other <- find_source(script, name))) parsed(script, other)
    }
  }
  script$code[[path]]
}

parse_bytes <- function(bytes, name) {
  if (any(bytes == 0)) stop(name, " is not plain text. Save it as UTF-8", call. = FALSE)
  text <- rawToChar(bytes)
  # Before version 4.2, R on Windows saved in the system's code page.
  text <- if (validUTF8(text)) `Encoding<-`(text, "UTF-8") else iconv(text, "CP1252", "UTF-8", sub = "byte")
  lines <- strsplit(sub(paste0("^", intToUtf8(0xFEFF)), "", text), "\r\n|\r|\n")[[1]]
  tryCatch(
    parse(text = c(lines, ""), srcfile = name, keep.source = FALSE, encoding = "UTF-8"),
    error = function(error) stop("syntax error: ", sub("\n.*", "", conditionMessage(error)), call. = FALSE)
  )
}

import_package <- function(script, package) {
  if (requireNamespace(package, quietly = TRUE) && package != "base") {
    exported <- getNamespaceExports(package)
    importIntoEnv(script$imports, exported, asNamespace(package), exported)
  }
}

# The path of a sourced file, or NA. It is looked for as R would, and then beside the script's files.
find_source <- function(script, name) {
  here <- if (getwd() == script$home) script$folder else getwd()
  places <- c(here, script$places, dirname(as.character(names(script$code))))
  paths <- if (grepl("^([/\\\\~]|[A-Za-z]:)", name)) name else file.path(places, name)
  paths[paths %in% names(script$files) | (script$from_disk & file.exists(paths))][1]
}

run_source <- function(name, envir, chdir) {
  path <- find_source(active, name)
  if (is.na(path) && active$from_disk) stop("there is no file ", name, " to source", call. = FALSE)
  if (is.na(path)) {
    stop(name, " was not read before the run. Source it outside any function", call. = FALSE)
  }
  if (chdir && dir.exists(dirname(path))) {
    before <- setwd(dirname(path))
    on.exit(setwd(before))
  }
  run_file(active, path, if (identical(envir, globalenv())) active$names else envir)
}

# Whether it is a path outside R's libraries.
is_own_file <- function(file) {
  is.character(file) && !any(startsWith(normalizePath(file, "/", FALSE), paste0(.libPaths(), "/")))
}

replace_in_base <- function(name, replacement) {
  unlockBinding(name, baseenv())
  assign(name, replacement, baseenv())
  lockBinding(name, baseenv())
}

# R's own functions still serve for connections, and for the files of packages.
take_over_sourcing <- function() {
  plain_source <- source
  plain_sys_source <- sys.source
  replace_in_base("source", function(file, local = FALSE, ..., chdir = FALSE) {
    envir <- if (is.environment(local)) local else if (local) parent.frame() else active$names
    if (missing(file)) return(plain_source(local = envir, ...))
    if (is_own_file(file)) run_source(file, envir, chdir) else plain_source(file, envir, ..., chdir = chdir)
  })
  replace_in_base("sys.source", function(file, envir = baseenv(), chdir = FALSE, ...) {
    in_package <- isNamespace(topenv(parent.frame())) && !identical(envir, globalenv())
    if (in_package || !is_own_file(file)) return(plain_sys_source(file, envir, chdir, ...))
    run_source(file, envir, chdir)
  })
}

# A package is loaded in the first call that needs it. If that took random numbers, this call would differ
# from all later ones.
keep_seed_through <- function(name) {
  plain <- get(name, baseenv())
  replace_in_base(name, function(...) {
    seed <- globalenv()$.Random.seed
    on.exit(if (!is.null(seed)) assign(".Random.seed", seed, globalenv()))
    plain(...)
  })
}

# What a function of a script depends on, or an error that says why it cannot be called with these options.
describe_function <- function(key, name, options) {
  script <- scripts[[key]]
  fun <- get0(name, script$names, mode = "function", inherits = FALSE)
  if (is.null(fun)) return(list(functions = as.character(names(Filter(is.function, as.list(script$names))))))
  check_arguments(fun, name, names(options))
  statements <- unlist(lapply(script$code, as.list), recursive = FALSE, use.names = FALSE)
  nodes <- nodes_of(statements_in_reach(statements, c(name, as.character(unlist(options)))))
  script$forks[[name]] <- any(FORKING %in% c(words_in(nodes), argument_names(nodes)))
  list(code = spelled_out(nodes), parts = parts_read(fun), versions = versions(nodes))
}

check_arguments <- function(fun, name, options) {
  arguments <- names(formals(args(fun)))
  if (!length(arguments)) stop(name, " takes no argument. Give it one, for the data", call. = FALSE)
  unknown <- if ("..." %in% arguments) intersect(options, arguments[1]) else setdiff(options, arguments[-1])
  if (length(unknown)) {
    stop(name, " has no argument for the option '", unknown[1], "'. Add it, or remove the option", call. = FALSE)
  }
}

# Of R and of the code's packages, or an error if one of those cannot be loaded.
versions <- function(nodes) {
  found <- list(R = as.character(getRversion()))
  for (package in sort(named_packages(nodes), method = "radix")) {
    if (package %in% optional_packages(nodes) && !requireNamespace(package, quietly = TRUE)) next
    suppressPackageStartupMessages(loadNamespace(package))
    found[[paste0("R package ", package)]] <- as.character(getNamespaceVersion(package))
  }
  found
}
