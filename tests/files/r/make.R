# Writes the R files of test_r_files.py into the current folder. It needs no package: the classes of
# tibble, data.table and haven are built from the attributes that those packages give them.
set.seed(1)
persons <- 60
trait <- rnorm(persons)
ratings <- as.data.frame(replicate(5, 1L + findInterval(trait + rnorm(persons), c(-1.5, -0.5, 0.5, 1.5))))
names(ratings) <- paste0("q", 1:5)
ratings$q1 <- pmax(ratings$q1, 2L)  # so that a factor's codes differ from its labels
ratings[cbind(c(3, 9, 20, 41), c(1, 2, 4, 5))] <- NA
write.csv(ratings, "ratings.csv", row.names = FALSE)

each <- function(change) replace(ratings, TRUE, lapply(ratings, change))
agreement <- c("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
chinese <- c("\u4ece\u4e0d", "\u5f88\u5c11", "\u6709\u65f6", "\u7ecf\u5e38", "\u603b\u662f")

saveRDS(structure(ratings, class = c("data.table", "data.frame"), .internal.selfref = new("externalptr")),
        "data-table.rds", compress = "xz")
saveRDS(as.matrix(ratings), "matrix.rds", compress = "bzip2")
saveRDS(unname(as.matrix(ratings)), "bare-matrix.rds", version = 2)
saveRDS(each(as.character), "texts.rds")
saveRDS(each(factor), "numbered-factors.rds")
saveRDS(each(function(x) factor(agreement[x])), "factors.rds")
saveRDS(each(function(x) ordered(agreement[x])), "sorted-factors.rds")
saveRDS(each(function(x) ordered(chinese[x], chinese)), "ordered-factors.rds")
saveRDS(each(function(x) factor(chinese[x], chinese)), "unknown-factors.rds")
saveRDS(each(function(x) ordered(c(chinese, "Don't know")[replace(x, is.na(x), 6)], c(chinese, "Don't know"))),
        "dont-know.rds")
saveRDS(each(function(x) x > 3), "logicals.rds")

labelled <- function(values, label) {
  values <- replace(as.numeric(values), is.na(values), if (label == "Calm") 9 else -98)
  structure(values, label = label, labels = c(Never = 1, Always = 5, Refused = 9), na_values = 9,
            na_range = c(-99, -90), class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double"))
}
labels <- c("Calm", iconv("M\u00fcde", "UTF-8", "latin1"), "\u5f00\u5fc3", "Tense", "Sad")
saveRDS(structure(Map(labelled, ratings, labels), row.names = c(NA, -persons),
                  class = c("tbl_df", "tbl", "data.frame")), "haven.rds")

survey <- data.frame(id = 1:persons, day = as.Date("2026-01-01") + c(NA, 2:persons),
                     time = as.POSIXct("2026-01-01", "UTC") + 4000 * 1:persons, ratings,
                     row.names = paste0("P", 1:persons))
survey$visits <- as.list(1:persons)
saveRDS(survey, "survey.rds")

correlations <- cor(ratings, use = "pairwise")
score <- function(x) rowSums(x)
save(ratings, correlations, score, file = "several.RData")
save(score, ratings, file = "one.rda")
save(score, persons, file = "none.rda")
saveRDS(list(cov = correlations, n.obs = persons), "list.rds")
saveRDS(structure(list(a = 1:2e9), class = "data.frame", row.names = c(NA, -2e9L)), "huge.rds")
