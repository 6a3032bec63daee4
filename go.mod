module centinela.example/centinela-pipe

go 1.26
