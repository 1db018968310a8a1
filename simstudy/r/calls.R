# Call a user's function, and make its result fit to send.

call_function <- function(key, name, argument, options, seed) {
  script <- scripts[[key]]
  enter(script, seed, script$forks[[name]])
  on.exit(grDevices::graphics.off())
  frame <- new.env(parent = script$names)
  frame$.data <- if (is.list(argument)) as_evidence(argument$parts, argument$absent) else argument
  # By name, so that a message about the call does not spell out the data.
  as_reply(eval(as.call(c(as.name(name), quote(.data), options)), frame))
}

# Numbers if it is one number or a matrix of them. Otherwise a few words on what it is.
as_reply <- function(result) {
  if (length(dim(result)) == 2) result <- as.matrix(result)  # a data frame, or one of the package Matrix
  is_one_number <- is.numeric(result) && length(result) == 1 && is.finite(result)
  if (is_one_number || (is.numeric(result) && is.matrix(result))) return(list(numbers = unclass(result)))
  if (!is.null(result) && (!is.atomic(result) || is.object(result))) {
    return(list(other = paste("an object of class", class(result)[1])))
  }
  list(other = deparse(as.vector(result), nlines = 1, control = NULL))
}

# `absent` says, for each part that has no value, why not. Reading such a part is an error.
as_evidence <- function(parts, absent) {
  for (name in intersect(c("matrix", "responses"), names(parts))) colnames(parts[[name]]) <- parts$names
  if ("matrix" %in% names(parts)) rownames(parts$matrix) <- parts$names
  failures <- lapply(absent, function(reason) {
    force(reason)
    structure(function() stop(reason, call. = FALSE), class = "simstudy_absent")
  })
  structure(c(parts, failures, random = stats::runif), class = c("simstudy_evidence", "list"))
}

# A plain list would take `$p` for `$persons`, and give NULL for a wrong name: sum(NULL > 1) is an answer.
read_part <- function(evidence, name) {
  part <- .subset2(evidence, name)
  if (is.null(part)) {
    stop("the evidence has no '", name, "'. It has: ", toString(names(evidence)), call. = FALSE)
  }
  if (inherits(part, "simstudy_absent")) part() else part
}

with_parts <- function(data, expr, ...) {
  parts <- new.env(parent = parent.frame())
  lapply(names(data), function(name) delayedAssign(name, read_part(data, name), assign.env = parts))
  eval(substitute(expr), parts)
}

register_evidence <- function() {
  registerS3method("$", "simstudy_evidence", function(x, name) read_part(x, name))
  registerS3method("[[", "simstudy_evidence", function(x, i, ...) read_part(x, i))
  registerS3method("with", "simstudy_evidence", with_parts)
}
