# The steps of invariance by lavaan with semTools, on in.csv and model.txt in the working folder.
# The arguments are the steps' names. It writes each step's figures to out.csv, and its seconds to seconds.txt.
suppressMessages({library(lavaan); library(semTools)})
steps <- commandArgs(TRUE)
x <- read.csv("in.csv")
model <- readLines("model.txt")
items <- setdiff(names(x), "group")
categories <- sapply(x[items], function(item) length(unique(na.omit(item))))
categorical <- max(categories) <= 12
equalities <- c(if (categorical) "thresholds", "loadings", "intercepts")
options <- if (categorical) {
  list(ordered = items, parameterization = "delta", missing = "pairwise")
} else {
  list(estimator = "MLM", meanstructure = TRUE)
}

fit <- function(step) {
  # A binary item's loading waits for the step of intercepts. Otherwise the two steps would not be nested.
  binary <- if (step == "loadings") items[categories == 2]
  waiting <- if (length(binary)) with(subset(lavaanify(model), op == "=~" & rhs %in% binary), paste(lhs, op, rhs))
  do.call(measEq.syntax, c(options, list(
    configural.model = model, data = x, group = "group", ID.fac = "std.lv", ID.cat = "Wu.Estabrook.2016",
    group.equal = c("", equalities[seq_len(match(step, equalities, 0))]), group.partial = c("", waiting),
    return.fit = TRUE
  )))
}

run <- function() {
  fits <- lapply(steps, fit)
  indices <- sapply(fits, fitMeasures, c("chisq.scaled", "df", "cfi.scaled", "rmsea.scaled", "srmr"))
  cbind(t(indices), do.call(lavTestLRT, c(fits, list(model.names = steps)))[["Chisq diff"]])
}

# A quick job is repeated, so that its first call does not count.
seconds <- c()
while (length(seconds) < 3 && sum(seconds) < as.numeric(Sys.getenv("REPEAT_BELOW", 10))) {
  seconds <- c(seconds, system.time(answer <- suppressWarnings(run()))[["user.self"]])
}
write.table(answer, "out.csv", sep = ",", row.names = FALSE, col.names = FALSE, na = "nan")
cat(min(seconds), file = "seconds.txt")
