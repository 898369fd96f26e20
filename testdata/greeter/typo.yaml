greting: welcome
