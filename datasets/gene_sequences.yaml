# Splice junctions in sequences of 60 bases
path: gene_sequences.csv
target: Class
# Every feature is a letter, and is inferred as nominal.
