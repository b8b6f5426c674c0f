"""How do the genes and their effects lie on the network and the pathways?"""
