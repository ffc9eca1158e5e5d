from apprating.cli import console

console()
