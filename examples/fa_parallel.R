# Parallel analysis by the R package psych, as a rule for simstudy. fa-parallel.yaml runs it.
count <- function(evidence, kind = "fa", draws = 20) {
  capture.output(
    result <- psych::fa.parallel(evidence$matrix, evidence$persons, fa = kind, n.iter = draws, plot = FALSE)
  )
  if (kind == "fa") result$nfact else result$ncomp
}
