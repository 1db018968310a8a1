# The paper's pipeline on each data set in the working folder: its seconds per step, and its eigenvalues.
suppressMessages({library(psych); library(Matrix); library(Rcsdp)})
options(mc.cores = 1)

seconds <- list()
timed <- function(step, expression) {
  start <- Sys.time()
  value <- suppressMessages(suppressWarnings(expression))
  seconds[[step]] <<- as.numeric(Sys.time() - start, units = "secs")
  value
}
spectrum <- function(r) eigen(r, symmetric = TRUE, only.values = TRUE)$values
shrink <- function(r) {
  h <- glb.algebraic(r, UpBounds = rep(100, nrow(r)))$solution
  scale <- ifelse(h >= 1, sqrt(0.96 / pmax(h, 1)), 1)
  r <- r * outer(scale, scale)
  diag(r) <- 1
  r
}
analyse <- function(file) {
  x <- as.matrix(read.csv(file, header = FALSE))
  seconds <<- list()
  r <- timed("tetrachoric", tetrachoric(x, smooth = FALSE)$rho)
  values <- list(eigenvalues = timed("eigenvalues", spectrum(r)))
  if (min(values$eigenvalues) < 0) {
    values$higham <- timed("higham", spectrum(as.matrix(nearPD(r, corr = TRUE)$mat)))
    values$knol_berger <- timed("knol_berger", spectrum(cor.smooth(r)))
    values$bentler_yuan <- timed("bentler_yuan", spectrum(shrink(r)))
  }
  data.frame(file = file, step = names(seconds), seconds = unlist(seconds),
             values = sapply(names(seconds), function(step) paste(values[[step]], collapse = " ")))
}

files <- list.files(pattern = "^[0-9]+[.]csv$")
invisible(lapply(head(files, 5), analyse))  # as on the other side, loading and compiling are not timed
write.csv(do.call(rbind, lapply(files, analyse)), "r.csv", row.names = FALSE)
