# Whether a mushroom is edible (fetched from OpenML)
openml: mushroom
target: class
reviewed: [odor]  # it nearly decides the class, and is known first
# Every feature is a letter, and is inferred as nominal.
