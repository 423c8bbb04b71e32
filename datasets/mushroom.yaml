# Whether a mushroom is edible (fetched from OpenML)
openml: mushroom
target: class
# Every feature is a letter, and is inferred as nominal.
