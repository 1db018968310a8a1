# Answer Python's requests until it closes the connection. This needs base R only.
# All is kept out of the global environment, which a user's code may fill or empty.
local(envir = new.env(parent = baseenv()), {
  for (part in c("wire.R", "code.R", "scripts.R", "calls.R")) {
    sys.source(file.path(Sys.getenv("SIMSTUDY_R_FILES"), part), environment(), keep.source = FALSE)
  }
  python <- connect(Sys.getenv("SIMSTUDY_R_ADDRESS"))
  actions <- list(load = load_script, describe = describe_function, call = call_function)
  shown_warnings <- character()
  MOST_WARNINGS <- 20  # of different wording. A study may call a function a million times

  show_once <- function(warning) {
    if (getOption("warn") >= 2) return()  # the user wants it to be an error
    text <- conditionMessage(warning)
    if (getOption("warn") >= 0 && !text %in% shown_warnings && length(shown_warnings) < MOST_WARNINGS) {
      shown_warnings <<- c(shown_warnings, text)
      cat("Warning from R: ", text, "\n", sep = "", file = stderr())
    }
    if (!is.null(findRestart("muffleWarning"))) invokeRestart("muffleWarning")
  }

  answer <- function(request) {
    tryCatch(
      withCallingHandlers(do.call(actions[[request$action]], request$arguments), warning = show_once),
      error = function(error) {
        package <- if (inherits(error, "packageNotFoundError")) error$package
        list(error = paste(conditionMessage(error), collapse = " "), missing_package = as.character(package))
      }
    )
  }

  if (!l10n_info()$`UTF-8`) suppressWarnings(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
  options(device = function(...) grDevices::pdf(NULL))  # or a plot would leave Rplots.pdf behind
  options(mc.cores = 1)  # there is a worker for each core, and forks would ignore the seed
  startup_options <- options()
  take_over_sourcing()
  keep_seed_through("loadNamespace")
  keep_seed_through("attachNamespace")
  register_evidence()
  replace_in_base("closeAllConnections", function() {
    for (i in seq_len(sink.number())) sink()
    sink(type = "message")
    for (number in setdiff(getAllConnections(), c(0:2, unlist(python)))) close(getConnection(number))
  })

  reply <- list(version = as.character(getRversion()))
  repeat {
    writeBin(encode(reply), python$output)
    flush(python$output)
    request <- decode(python$input)
    reply <- answer(request)
  }
})
