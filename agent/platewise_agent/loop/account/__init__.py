"""One account of what each well says, which the surrogate, advice, report and alerts all read.

It follows from what is stored, plate by plate: the results, the estimates that wells were proposed
with, and people's verdicts. No model is fitted, so it is quick, and never out of date.

`bounds` gives a limit to words such as `<LOQ`. `references` and `plates` doubt plates, `lines` rows
and columns, and `singles` wells. `repeats` settles doubts. `offsets` finds plates that read low,
and `failures` where wells fail.
"""
