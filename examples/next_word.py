"""Next word: why the homework's predictor repeats itself, and what a better model writes.

Greedy decoding is a function of the last n words alone. Once a context comes round again, so does
all that followed it: any greedy text ends in a loop.

Here the loop is a single word. The embeddings are uniform on [0, 1), so every context is nearly the
same vector, (½, ..., ½). Of the eigenvalues of X'X / rows, the one along that vector is about
n · 10 / 4 = 10, and the others are about the variance, 1/12. Descent moves along each direction in
proportion, so its 1,000 small steps learn how common each word is and little else. The commonest
word then wins after nearly every context, and after itself.

`surefit.text` learns the embeddings, mixes in counts of word sequences, and can sample. On 301
words it can do little but recite them, and falls back on common words where they give no lead.
docs/text.md shows what it writes from the same prompts after 363,000.

The homework's embeddings are drawn by torch: this example needs the `torch` extra.
"""

from collections import Counter

import numpy as np

from surefit import course, text

CORPUS = None  # five short, model-written stories; the path of a longer text gives better prose
N, WORDS = 4, 20
PROMPTS = [
    "once upon a time",
    "one day a little",
    "there was a boy",
    "the dog wanted to",
    "the boat had a",
]

stories, vocabulary, index = course.load_ntp_data(corpus=CORPUS)
w = course.get_ntp_weights(N, corpus=CORPUS)
homework = [course.generate_text(w, N, WORDS, context=p, corpus=CORPUS) for p in PROMPTS]
print("The homework's predictor, greedy:", *homework, sep="\n  ")

embeddings = course.load_random_embeddings(len(vocabulary), 10).numpy()
contexts = [[index[word] for word in s[k : k + N]] for s in stories for k in range(len(s) - N)]
X = embeddings[contexts].reshape(len(contexts), -1)
eigenvalues = np.linalg.eigvalsh(X.T @ X / len(X))[::-1]
commonest = Counter(word for story in stories for word in story).most_common(1)[0][0]
wins = np.mean((X @ w.numpy()).argmax(axis=1) == index[commonest])
print(f"\nThe largest eigenvalue is {eigenvalues[0]:.1f}, and the next is {eigenvalues[1]:.2f}.")
print(f"{commonest!r} is the likeliest word after {wins:.0%} of the corpus's contexts.")

model = text.train(text.Corpus(" ".join(story) for story in stories), context=N, min_count=1)
greedy = [model.generate(prompt, WORDS, greedy=True) for prompt in PROMPTS]
sampled = [
    model.generate(prompt, WORDS, temperature=0.6, seed=k) for k, prompt in enumerate(PROMPTS)
]
print("\nsurefit.text, greedy:", *greedy, sep="\n  ")
print("\nsurefit.text, sampled:", *sampled, sep="\n  ")
