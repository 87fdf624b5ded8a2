module graphd

go 1.19
