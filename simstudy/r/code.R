# What can be told about a user's code without running it.

# With one of these, code can reach a function or a variable without spelling out its name.
LOOKUPS <- c(
  "get", "get0", "mget", "dynGet", "match.fun", "do.call", "eval", "evalq", "parse", "str2lang", "as.name",
  "as.symbol", "environment", "parent.frame", "sys.call", "match.call", "UseMethod", "standardGeneric"
)

# With one of these, code asks for forked processes.
FORKING <- c("mclapply", "mcmapply", "mcMap", "mcparallel", "pvec", "mc.cores")

# Every call, name and constant in a list of expressions, level by level.
nodes_of <- function(expressions) {
  found <- list()
  level <- as.list(expressions)
  while (length(level)) {
    found <- c(found, level)
    level <- unlist(lapply(Filter(is_branch, level), as.list), recursive = FALSE, use.names = FALSE)
  }
  found
}

is_branch <- function(node) is.call(node) || is.pairlist(node)

is_word <- function(node) is.symbol(node) || (is.character(node) && length(node) == 1)

words_in <- function(nodes) unique(vapply(Filter(is_word, nodes), as.character, ""))

argument_names <- function(nodes) unlist(lapply(Filter(is.call, nodes), names))

is_call_to <- function(node, names) {
  if (!is.call(node) || length(node) < 2) return(FALSE)
  callee <- node[[1]]
  if (is_call_to(callee, "::")) callee <- callee[[3]]
  is.symbol(callee) && as.character(callee) %in% names
}

calls_to <- function(nodes, names) Filter(function(node) is_call_to(node, names), nodes)

first_arguments <- function(calls) lapply(calls, `[[`, 2)

literal_sources <- function(nodes) {
  words_in(Filter(is.character, first_arguments(calls_to(nodes, c("source", "sys.source")))))
}

attached_packages <- function(nodes) {
  by_name <- function(call) is.character(call[[2]]) || !"character.only" %in% names(call)
  words_in(first_arguments(Filter(by_name, calls_to(nodes, c("library", "require")))))
}

named_packages <- function(nodes) {
  union(attached_packages(nodes), words_in(first_arguments(calls_to(nodes, c("::", ":::")))))
}

# Those that the code asks about in an `if`, and so may do without.
optional_packages <- function(nodes) {
  conditions <- nodes_of(first_arguments(calls_to(nodes, "if")))
  words_in(first_arguments(calls_to(conditions, c("require", "requireNamespace"))))
}

# The name that a statement gives to a plain function, or NA.
defined_function <- function(statement) {
  plain <- is_call_to(statement, c("<-", "=")) && is_word(statement[[2]]) && is_call_to(statement[[3]], "function")
  if (plain) as.character(statement[[2]]) else NA_character_
}

# The statements, less the plain functions that nothing leads to from these words. A study can then gain a
# second method from the same file.
statements_in_reach <- function(statements, words) {
  defined <- vapply(statements, defined_function, "")
  counted <- is.na(defined)
  repeat {
    mentioned <- c(words, words_in(nodes_of(statements[counted])))
    if (any(LOOKUPS %in% mentioned)) return(statements)
    found <- !counted & vapply(defined, is_mentioned, NA, mentioned)
    if (!any(found)) return(statements[counted])
    counted <- counted | found
  }
}

# R also calls `generic.class` where code names its generic or its class, and `name<-` for `name(x) <- y`.
is_mentioned <- function(name, mentioned) {
  as_method <- startsWith(name, paste0(mentioned, ".")) | endsWith(name, paste0(".", mentioned))
  any(sub("<-$", "", name) == mentioned | name == mentioned | as_method, na.rm = TRUE)
}

# A text for each node, which comments and layout leave alone. Unlike deparse(), so does R's version.
spelled_out <- function(nodes) {
  content <- function(node) {
    if (is_branch(node)) return(names(node))
    if (is.double(node)) sprintf("%.17g", node) else as.character(node)
  }
  vapply(nodes, function(node) paste(c(typeof(node), length(node), content(node)), collapse = " "), "")
}

# The names that a function reads from its first argument, as `x$name` or `x[["name"]]`. If it does anything
# else with that argument, it may read any, which is written "*".
parts_read <- function(fun) {
  argument <- names(formals(fun))[1]
  if (is.null(argument) || argument == "...") return("*")
  nodes <- nodes_of(list(formals(fun), body(fun)))
  is_argument <- function(node) identical(node, as.name(argument))
  is_read <- function(call) is_argument(call[[2]]) && (is_call_to(call, "$") || is.character(call[[3]]))
  reads <- Filter(is_read, calls_to(nodes, c("$", "[[")))
  escapes <- length(reads) < length(Filter(is_argument, nodes)) || any(LOOKUPS %in% words_in(nodes))
  if (escapes) "*" else words_in(lapply(reads, `[[`, 3))
}
