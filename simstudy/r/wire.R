# Values as they travel between Python and R. wire.py describes them.

# The connections from and to Python. channel.py makes the other ends.
connect <- function(address) {
  parts <- strsplit(address, " ", fixed = TRUE)[[1]]
  if (parts[1] == "pipes") {
    return(list(input = file(parts[2], "rb", raw = TRUE), output = file(parts[3], "wb", raw = TRUE)))
  }
  a_month <- 30 * 24 * 3600
  socket <- socketConnection("127.0.0.1", as.integer(parts[2]), open = "r+b", blocking = TRUE, timeout = a_month)
  writeBin(charToRaw(parts[3]), socket)
  list(input = socket, output = socket)
}

read_integers <- function(input, count) readBin(input, "integer", count, size = 4, endian = "little")

decode <- function(input) {
  kind <- readBin(input, "raw")
  if (!length(kind)) quit("no")  # Python has gone
  count <- read_integers(input, 1)
  elements <- function() lapply(seq_len(count), function(i) decode(input))
  switch(rawToChar(kind),
    "0" = NULL,
    b = readBin(input, "raw", count),
    f = as.logical(readBin(input, "raw", count)),
    t = `Encoding<-`(readBin(decode(input), "character", count), "UTF-8"),
    n = decode_numbers(input, read_integers(input, count)),
    l = elements(),
    d = {
      labels <- decode(input)
      `names<-`(elements(), labels)
    }
  )
}

decode_numbers <- function(input, shape) {
  values <- readBin(input, "double", prod(shape), endian = "little")
  if (anyNA(values)) values[is.na(values)] <- NA  # table() and factor() would keep NaN as a category
  if (length(shape) > 1) dim(values) <- shape
  values
}

as_bytes <- function(values) writeBin(values, raw(), endian = "little")

tagged <- function(kind, count, ...) c(charToRaw(kind), as_bytes(count), ...)

# Bytes, texts, numbers, or a named list of those.
encode <- function(value) {
  if (is.raw(value)) return(tagged("b", length(value), value))
  if (is.character(value)) {
    texts <- lapply(enc2utf8(value), function(text) c(charToRaw(text), as.raw(0)))
    return(tagged("t", length(value), encode(as.raw(unlist(texts, use.names = FALSE)))))
  }
  if (is.list(value)) {
    elements <- unlist(lapply(value, encode), use.names = FALSE)
    return(tagged("d", length(value), encode(as.character(names(value))), elements))
  }
  shape <- if (is.null(dim(value))) length(value) else dim(value)
  tagged("n", length(shape), as_bytes(as.integer(shape)), as_bytes(as.double(value)))
}
